"""Which mail belongs with which. Only a Message-ID that Solvent made ties a received mail to a thread."""

from collections.abc import Sequence
from dataclasses import dataclass

from solvent.connectors.mail import drafts, messages
from solvent.connectors.mail.drafts import SEND, Draft
from solvent.connectors.mail.messages import Received
from solvent.connectors.mail.settings import MailSettings
from solvent.core import addresses
from solvent.core.errors import SolventError
from solvent.gate import action_records
from solvent.store.facts import Fact
from solvent.store.venture import Venture

ANSWERED = Fact[bool]("mail_answered", False)
"""For each send that has no receipt yet: a received mail quoted it, so it did arrive."""


@dataclass(frozen=True)
class Quoted:
    """A mail of ours that a received one quotes."""

    action: int
    thread: int
    agent: str
    recipient: str
    draft: Draft
    settled: bool


def message_id(venture: Venture, key: str) -> str:
    """It cannot be guessed, so whoever quotes it has seen our mail."""
    settings = venture.settings.find(MailSettings)
    return f"<{key}@{addresses.domain_of(settings.address.lower()) if settings else 'invalid'}>"


def received(venture: Venture, name: int | str) -> Received:
    """The mail that an agent names, by number or by Message-ID."""
    text = str(name).strip()
    if text.isdecimal() and len(text) < 18:
        mail = messages.received(venture, int(text))
    else:
        mail = messages.received_as(venture, f"<{text.strip('<>')}>")
    if mail is None or mail.kind == "withheld":
        raise SolventError(f"There is no received mail {text[:80]!r}.", "reply_to is the number in mail/NUMBER/.")
    return mail


def is_approved(venture: Venture, answers: int | None, to: str) -> bool:
    """Whether it answers a person in a thread where the owner approved a mail to this same address."""
    mail = messages.received(venture, answers)
    if mail is None or not mail.is_genuine:
        return False
    return any(sent.approved and sent.thread == mail.thread for sent in messages.sent_to(venture, to))


def references(venture: Venture, answers: int | None) -> list[str]:
    """The Message-IDs of the thread's first mail and of the one that is answered."""
    if answers is None:
        return []
    answered = received(venture, answers)
    return [mail.message_id for mail in (messages.sent(venture, answered.thread), answered) if mail and mail.message_id]


def thread_of(venture: Venture, action: int, answers: int | None) -> int:
    """That of the mail which the action answers, or else a new one."""
    answered = messages.received(venture, answers)
    return answered.thread if answered and answered.thread else action


def quoted(venture: Venture, message_ids: Sequence[str]) -> Quoted | None:
    for found in message_ids:
        if sent := messages.sent_as(venture, found):
            draft = drafts.draft_of(venture, sent.id)
            return Quoted(sent.id, sent.thread, sent.agent, sent.recipient, draft, settled=True)
    for record in action_records.unsettled(venture, SEND):
        if message_id(venture, record.key) in message_ids:
            envelope = drafts.envelope(record)
            thread = thread_of(venture, record.id, envelope.answers)
            return Quoted(record.id, thread, record.agent, envelope.to, drafts.draft(record), settled=False)
    return None
