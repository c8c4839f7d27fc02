"""A received mail as the log and the workspace keep it: `From`, `Subject`, a blank line, and the text."""

import re
from typing import NamedTuple


class PlainMail(NamedTuple):
    sender: str
    """Their address, or "Name <address>"."""
    subject_line: str
    text: str

    @property
    def sender_name(self) -> str:
        return found[1] if (found := re.match(r"(.*) <", self.sender)) else ""


def write(name: str, address: str, subject: str, text: str) -> str:
    return f"From: {f'{name} <{address}>' if name else address}\nSubject: {subject}\n\n{text}"


def read(written: str) -> PlainMail:
    head, _, text = written.partition("\n\n")
    sender, _, subject_line = head.partition("\n")
    return PlainMail(sender.removeprefix("From: "), subject_line, text)
