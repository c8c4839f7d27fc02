"""Putting a received mail into the workspace: mail/NUMBER/message.txt, and its attachments beside it."""

from solvent.connectors.mail import plain_text
from solvent.connectors.mail.parser import Letter
from solvent.core.text import untrusted
from solvent.incoming import folders
from solvent.store.venture import Venture

FOLDER = "mail"
LOCK = "inbox"
"""Held while mail is taken in."""


def as_text(letter: Letter) -> str:
    return plain_text.write(letter.sender_name, letter.sender, letter.subject, letter.text)


def file(venture: Venture, number: int, letter: Letter, kind: str) -> str | None:
    """Gives its path, or None if something in the workspace is in the way. That must not hold up an opt-out."""
    head = [f"Mail {number} ({kind}), received {venture.local(venture.now())}"]
    if kind == "person" and not letter.whole:
        head.append("It is too large or malformed: only its start was read.")
    foot = [untrusted(f"Reply-To: {letter.reply_to}")] if letter.reply_to not in ("", letter.sender) else []
    text, files = "\n".join([untrusted(as_text(letter)), *foot]), letter.attachments if kind == "person" else ()
    return folders.save(venture, f"{FOLDER}/{number}", head, text, files, "on the mail server")


def attached(venture: Venture, number: int) -> list[str]:
    return sorted(file.path for file in folders.files_in(venture, f"{FOLDER}/{number}"))


def remove(venture: Venture, number: int) -> None:
    folders.remove(venture, f"{FOLDER}/{number}")
