"""The owner's view of the venture's mail, and their say in who may be written to."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from solvent.connectors.mail import composer, contacts, drafts, messages, plain_text
from solvent.connectors.mail.events import Mark
from solvent.connectors.mail.messages import Received, Sent
from solvent.core import addresses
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


def _listed(found: Iterable[Sent | Received]) -> list[Mail]:
    """Oldest first."""
    mails = (
        Mail(it.at, "sent", it.recipient, it.subject, it.thread, it.id)
        if isinstance(it, Sent)
        else Mail(it.at, it.kind, it.sender, it.subject, it.thread, it.id)
        for it in found
    )
    return sorted(mails, key=lambda mail: (mail.at, mail.kind != "sent", mail.id))


def _exchanged(venture: Venture, address: str | None, thread: int | None) -> list[Sent | Received]:
    sent = messages.sent_to(venture, address, or_thread=thread)
    return [*sent, *messages.received_from(venture, address, or_thread=thread)]


def latest(venture: Venture, limit: int, address: str | None = None) -> list[Mail]:
    found = _exchanged(venture, addresses.plain(address), None) if address else messages.latest(venture, limit)
    return _listed(found)[-limit:]


def thread(venture: Venture, number: int) -> list[Mail]:
    if found := _listed(_exchanged(venture, None, number)):
        return found
    raise SolventError(f"There is no thread {number}.", "`solvent mail list` shows each mail's thread.")


def text_of(venture: Venture, mail: Mail) -> str:
    """From the record, which the agent cannot edit as it can the copy in its workspace."""
    if mail.kind != "sent" and (received := messages.received(venture, mail.id)):
        written = messages.text_of(venture, received)
        return written if written == ERASED else plain_text.read(written).text
    draft = drafts.draft_of(venture, mail.id)
    return draft.body + "".join(f"\nAttached: {composer.file_name(path)}" for path in draft.attachments or ())


def mark(venture: Venture, written: str, as_: Mark) -> str:
    address = addresses.plain(written)
    with venture.store.write():
        contacts.mark(venture, address, as_, by=OWNER)
        said = "is a business's mailbox, so you may propose mail to it" if as_ == "business" else "has opted out"
        news.post(venture, venture.settings.lead, f"{address} {said}.", by=OWNER)
    return address


def unmark(venture: Venture, written: str, why: str) -> list[str]:
    if not why.strip():
        raise SolventError("Lifting a mark needs a reason, which goes into the log.")
    if lifted := contacts.unmark(venture, addresses.plain(written), why=why):
        return lifted
    raise SolventError(f"{written} has no mark.", "`solvent mail marks` lists those that have.")
