"""The owner's view of the venture's mail, and their say in who may be written to."""

from dataclasses import dataclass
from datetime import datetime

from solvent.connectors.mail import addresses, composer, contacts
from solvent.connectors.mail.contacts import Mark
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.gate import news
from solvent.store.log import ERASED
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Mail:
    at: datetime
    kind: str
    """Either "sent", or the kind of a received mail."""
    address: str
    subject: str
    thread: int | None
    id: int
    """Of the action that sent it, or its number in the workspace."""


_SENT = "SELECT at, 'sent' AS kind, recipient AS address, subject, thread, id FROM mail_sent"
_RECEIVED = "SELECT at, kind, sender AS address, subject, thread, id FROM mail_received"


def latest(venture: Venture, limit: int, address: str | None = None) -> list[Mail]:
    """Sent and received, oldest first."""
    wanted = [addresses.plain(address)] if address else []
    found = [
        Mail(**row)
        for select, column in ((_SENT, "recipient"), (_RECEIVED, "sender"))
        for row in venture.store.all(
            f"{select} {f'WHERE {column} = ?' if wanted else ''} ORDER BY id DESC LIMIT ?", *wanted, limit
        )
    ]
    return sorted(found, key=_order)[-limit:]


def _order(mail: Mail) -> tuple[datetime, bool, int]:
    return mail.at, mail.kind != "sent", mail.id


def thread(venture: Venture, number: int) -> list[Mail]:
    rows = [row for select in (_SENT, _RECEIVED) for row in venture.store.all(f"{select} WHERE thread = ?", number)]
    if not rows:
        raise SolventError(f"There is no thread {number}.", "`solvent mail list` shows each mail's thread.")
    return sorted((Mail(**row) for row in rows), key=_order)


def text_of(venture: Venture, mail: Mail) -> str:
    """From the record, which the agent cannot edit as it can the copy in its workspace."""
    if mail.kind == "sent":
        args = venture.store.value("SELECT args FROM actions WHERE id = ?", mail.id) or {}
        files = "".join(f"\nAttached: {composer.file_name(path)}" for path in args.get("attachments") or ())
        return f"{args.get('body', ERASED)}{files}"
    event = venture.log.event(venture.store.value("SELECT seq FROM mail_received WHERE id = ?", mail.id))
    body = venture.log.body(event.body if event else None)
    return body.partition("\n\n")[2] if "\n\n" in body else body


def marked(venture: Venture) -> list[dict[str, object]]:
    return venture.store.all("SELECT address, mark, at FROM mail_marks ORDER BY at, address")


def mark(venture: Venture, written: str, as_: Mark) -> str:
    address = addresses.plain(written)
    with venture.store.write():
        contacts.mark(venture, address, as_, by=OWNER)
        said = "is a business's mailbox, so you may propose mail to it" if as_ == "business" else "has opted out"
        news.post(venture, venture.settings.lead, f"{address} {said}.", by=OWNER)
    return address


def unmark(venture: Venture, written: str, why: str) -> list[Mark]:
    if not why.strip():
        raise SolventError("Lifting a mark needs a reason, which goes into the log.")
    if lifted := contacts.unmark(venture, addresses.plain(written), why=why):
        return lifted
    raise SolventError(f"{written} has no mark.", "`solvent mail marks` lists those that have.")
