"""A repeat is one text to several strangers, or the same thing twice to one person."""

from solvent.books import orders
from solvent.connectors.mail import contacts, drafts, messages
from solvent.connectors.mail.drafts import Envelope
from solvent.core import addresses
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate import action_records, requests
from solvent.screening import repeats
from solvent.store.venture import Venture

_TO_STRANGERS = "mail"
RULE = "No text may go to two strangers, or twice to one person, even reworded: write each from their own facts."


def remember(venture: Venture, mail: messages.Sent, body: str) -> None:
    repeats.remember(venture, _TO_STRANGERS if mail.cold else None, body, mail.id)


def require_unsent(venture: Venture, envelope: Envelope, body: str) -> None:
    cold = contacts.is_cold(venture, envelope.to)
    earlier = repeats.on_channel(venture, _TO_STRANGERS, body) if cold else None
    if earlier := earlier or _had_already(venture, envelope, body):
        mail = messages.sent(venture, earlier.action)
        named = f' "{line(mail.subject, 80)}" to {mail.recipient}' if mail else ""
        raise SolventError(f"This is a near-duplicate of the mail{named}, sent on {venture.local(earlier.at)}.", RULE)


def require_not_waiting(venture: Venture, envelope: Envelope, body: str, fingerprint: str) -> None:
    """The very same mail passes, since the gate gives it the request that is waiting."""
    for request in requests.pending(venture) + requests.in_state(venture, "approved"):
        if (
            request.action == drafts.SEND
            and request.fingerprint != fingerprint
            and of(venture, envelope, body, request)
        ):
            named = f'"{line(drafts.draft(request).subject, 80)}" to {drafts.envelope(request).to}'
            raise SolventError(f"This is a near-duplicate of request {request.id} ({named}), which is waiting.", RULE)


def of(venture: Venture, envelope: Envelope, body: str, other: drafts.Stored) -> bool:
    """Whether the mail would repeat another, which has not been sent yet or may have been."""
    theirs = drafts.envelope(other)
    to_strangers = contacts.is_cold(venture, envelope.to) and contacts.is_cold(venture, theirs.to)
    twice = addresses.mailbox(envelope.to) == addresses.mailbox(theirs.to) and not _adds_a_file(envelope, theirs)
    texts = (body, drafts.draft(other).body)
    return (to_strangers or twice) and repeats.alike(*(repeats.signature(text).sample for text in texts))


def _had_already(venture: Venture, envelope: Envelope, body: str) -> repeats.Sent | None:
    """A new order starts afresh, so a buyer can get the same update about each."""
    paid = [order.paid_at for order in orders.open_orders(venture, envelope.to)]
    theirs = [mail.id for mail in messages.sent_to(venture, envelope.to) if not paid or mail.at >= max(paid)]
    for sent in repeats.among(venture, reversed(theirs), body):
        record = action_records.get(venture, sent.action)
        if not (envelope.files and record and _adds_a_file(envelope, drafts.envelope(record))):
            return sent
    return None


def _adds_a_file(envelope: Envelope, earlier: Envelope) -> bool:
    return not {file["hash"] for file in envelope.files.values()} <= {file["hash"] for file in earlier.files.values()}
