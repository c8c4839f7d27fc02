"""Which mail belongs with which. Only a Message-ID that Solvent made ties a received mail to a thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solvent.connectors.mail import addresses
from solvent.connectors.mail.settings import MailSettings
from solvent.core.errors import SolventError
from solvent.store.database import Row
from solvent.store.venture import Venture

SEND = "mail.send"


@dataclass(frozen=True)
class Quoted:
    """A mail of ours that a received one quotes."""

    action: int
    thread: int
    agent: str
    recipient: str
    settled: bool
    args: Mapping[str, Any]
    """What the agent wrote. Empty once it is erased."""


def message_id(venture: Venture, key: str) -> str:
    """It cannot be guessed, so whoever quotes it has seen our mail."""
    settings = venture.settings.find(MailSettings)
    return f"<{key}@{addresses.domain_of(settings.address.lower()) if settings else 'invalid'}>"


def received(venture: Venture, name: int | str) -> Row:
    """By number or by Message-ID."""
    text = str(name).strip()
    if text.isdecimal() and len(text) < 18:
        row = venture.store.one("SELECT * FROM mail_received WHERE id = ?", int(text))
    else:
        sql = "SELECT * FROM mail_received WHERE message_id = ? ORDER BY id LIMIT 1"
        row = venture.store.one(sql, f"<{text.strip('<>')}>")
    if row is None or row["kind"] == "withheld":
        raise SolventError(f"There is no received mail {text[:80]!r}.", "reply_to is the number in mail/NUMBER/.")
    return row


def is_approved(venture: Venture, answers: int | None, to: str) -> bool:
    """Whether it answers a person in a thread where the owner approved a mail to this same address."""
    sql = (
        "SELECT mail_sent.id FROM mail_received JOIN mail_sent ON mail_sent.thread = mail_received.thread "
        "WHERE mail_received.id = ? AND kind = 'person' AND suspect = 0 AND approved = 1 AND recipient = ? LIMIT 1"
    )
    return answers is not None and venture.store.one(sql, answers, to) is not None


def references(venture: Venture, answers: int | None) -> list[str]:
    if answers is None:
        return []
    answered = received(venture, answers)
    first = venture.store.value("SELECT message_id FROM mail_sent WHERE id = ?", answered["thread"])
    return [found for found in (first, answered["message_id"]) if found]


def _thread_of(venture: Venture, action: int, answers: int | None) -> int:
    return int(venture.store.value("SELECT thread FROM mail_received WHERE id = ?", answers) or action)


def add_sent(venture: Venture, **row: Any) -> None:
    """An answer to a stranger starts a thread, which takes in the mail that it answers."""
    thread = _thread_of(venture, row["id"], row["answers"])
    venture.store.insert("mail_sent", thread=thread, **row)
    venture.store.run("UPDATE mail_received SET thread = ? WHERE id = ?", thread, row["answers"])
    venture.store.forget(f"mail_answered:{row['id']}")


def unsettled(venture: Venture) -> list[Row]:
    """The sends that are under way, or whose outcome is unknown."""
    rows = venture.store.all("SELECT * FROM actions WHERE state IN ('started', 'unknown')")
    return [row for row in rows if row["name"] == SEND]


def quoted(venture: Venture, message_ids: Sequence[str]) -> Quoted | None:
    for found in message_ids:
        if row := venture.store.one("SELECT * FROM mail_sent WHERE message_id = ?", found):
            args = venture.store.value("SELECT args FROM actions WHERE id = ?", row["id"]) or {}
            return Quoted(row["id"], row["thread"], row["agent"], row["recipient"], settled=True, args=args)
    for row in unsettled(venture):
        if message_id(venture, row["key"]) in message_ids:
            thread = _thread_of(venture, row["id"], row["frozen"]["answers"])
            return Quoted(row["id"], thread, row["agent"], row["frozen"]["to"], settled=False, args=row["args"])
    return None


def note_answered(venture: Venture, action: int) -> None:
    venture.store.put(f"mail_answered:{action}", True)


def was_answered(venture: Venture, action: int) -> bool:
    return bool(venture.store.get(f"mail_answered:{action}"))
