"""Mail as evidence for claims, as marks in the funnel, and in the journal."""

import re

from solvent.connectors.mail import messages
from solvent.connectors.mail.drafts import SEND, draft_of
from solvent.connectors.mail.events import MailReceived
from solvent.core import addresses
from solvent.core.events import OWNER, Event
from solvent.evidence import marks
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.claims.quotes import has_quote, likeness
from solvent.evidence.hooks import FunnelSource, JournalLine, own_addresses
from solvent.gate import action_records
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.store.venture import Venture

_NUMBER = re.compile(r"[0-9]{1,15}")
_MOST_COMPARED = 20


def _address(reference: str) -> str:
    return addresses.plain(reference.removeprefix("mailto:"))


def _sent(venture: Venture, reference: str) -> list[messages.Sent]:
    """By a mail's number or its recipient, the newest first. What the owner wrote is no agent's work."""
    if _NUMBER.fullmatch(reference):
        return [mail for mail in [messages.sent(venture, int(reference))] if mail and mail.agent != OWNER]
    return [mail for mail in reversed(messages.sent_to(venture, _address(reference))) if mail.agent != OWNER]


def _received(venture: Venture, reference: str) -> list[messages.Received]:
    if _NUMBER.fullmatch(reference):
        return list(filter(None, [messages.received(venture, int(reference))]))
    return messages.received_from(venture, _address(reference))[::-1]


def _state_of_sent(venture: Venture, reference: str) -> object:
    mails = [(mail.id, _bounced(venture, mail)) for mail in _sent(venture, reference)]
    return mails or bool(action_records.unsettled(venture, SEND))


def _state_of_received(venture: Venture, reference: str) -> object:
    return [(mail.id, mail.kind, mail.suspect) for mail in _received(venture, reference)]


def _bounced(venture: Venture, mail: messages.Sent) -> bool:
    return any(bounce.at >= mail.at for bounce in messages.bounces(venture, mail.thread))


def _text_of(venture: Venture, mail: messages.Sent) -> str:
    return f"{mail.subject}\n\n{draft_of(venture, mail.id).body}"


def _emailed(to: str, is_true: bool) -> dict[str, bool]:
    return {f"I {verb} {to}": is_true for verb in ("emailed", "wrote to", "sent a mail to")}


def _verify_sent(venture: Venture, cited: Citation) -> Finding:
    if not (mails := _sent(venture, cited.reference)):
        if action_records.unsettled(venture, SEND):
            return Finding(None, f"No mail to {cited.reference} has a receipt, but a mail's outcome is unknown.")
        if _NUMBER.fullmatch(cited.reference):
            return Finding(None, f"No sent mail has the number {cited.reference}.")
        to = _address(cited.reference)
        return Finding(
            False, f"No mail to {to} has a receipt, and every mail that leaves gets one.", _emailed(to, False)
        )
    sent = max(mails[:_MOST_COMPARED], key=lambda mail: has_quote(_text_of(venture, mail), cited.quote))
    to, when = sent.recipient, venture.local(sent.at)
    if _bounced(venture, sent):
        return Finding(None, f"The mail to {to} of {when} bounced.")
    return Finding(
        True,
        f"The mail server accepted a mail to {to} on {when}.",
        _emailed(to, True),
        passage=_text_of(venture, sent),
        whole=len(mails) <= _MOST_COMPARED,
        source="own",
        party=to,
    )


def _verify_reply(venture: Venture, cited: Citation) -> Finding:
    if not (mails := _received(venture, cited.reference)):  # it may be on its way, or wait for the owner
        return Finding(None, f"No mail from {cited.reference} has been received.")
    texts = {mail: messages.text_of(venture, mail) for mail in [it for it in mails if it.is_genuine][:_MOST_COMPARED]}
    got = max(texts, key=lambda mail: likeness(texts[mail], cited.quote, cited.statement), default=mails[0])
    sender, when = got.sender, venture.local(got.at)
    if not got.is_genuine:
        why = "failed the sender check" if got.suspect else f"is marked {got.kind}"
        return Finding(None, f"The last mail from {sender}, on {when}, {why}.")
    ours = [mail for mail in messages.sent_to(venture, sender, or_thread=got.thread) if mail.at <= got.at]
    replied = dict.fromkeys((f"{sender} replied", "We received a reply"), True if ours else None)
    return Finding(
        True,
        f"A mail from {sender} was received on {when}.",
        {f"{sender} wrote": True, **replied},
        passage=texts[got],
        whole=False,
        source="outside",
        speakers=[sender],
        told="\n".join(_text_of(venture, mail) for mail in ours),
        detail="We had written to them before." if ours else "We had not written to them.",
        party=sender,
    )


def _mark_sent(venture: Venture, event: Event) -> None:
    from solvent.connectors.mail.settings import MailSettings

    sent, mailbox = messages.sent(venture, ActionDone.of(event).id), venture.settings.find(MailSettings)
    own = {address.lower() for address in (venture.settings.seller.email, mailbox and mailbox.address) if address}
    if sent is None or sent.delivers or sent.recipient in own or sent.agent == OWNER:
        return
    to, what = sent.recipient, f"Mail to {sent.recipient}: {sent.subject}"
    if sent.answers is None or marks.state_of(venture, "signal", to):
        marks.reach(venture, "contact", to, what, event.at)
    if any(got.kind == "person" and got.at <= event.at for got in messages.received_from(venture, to)):
        body = draft_of(venture, sent.id).body
        if any(address.takes_money and address.url in body for address in own_addresses(venture)):
            marks.reach(venture, "proposal", to, what, event.at, sure=False)


def _mark_received(venture: Venture, event: Event) -> None:
    """A stranger's mail is mostly spam, so it counts only once an agent cites it in a claim."""
    if (got := messages.received(venture, MailReceived.of(event).mail)) is None:
        return
    first = messages.sent(venture, got.thread)
    if got.kind == "bounce" and first and not marks.state_of(venture, "signal", first.recipient):
        marks.withdraw(venture, "contact", first.recipient)
    elif got.is_genuine and (first or marks.state_of(venture, "contact", got.sender)):
        what, agent = f"Mail from {got.sender}: {got.subject}", first.agent if first else venture.settings.lead
        marks.reach(venture, "signal", got.sender, what, event.at, sure=False, agent=agent)


def _title(event: Event) -> str:
    mail = MailReceived.of(event)
    return f"Mail {'sorted again' if mail.again else 'received'} ({mail.kind})"


FEATURE = Feature(
    Verifier("mail", _verify_sent, _state_of_sent),
    Verifier("reply", _verify_reply, _state_of_received),
    FunnelSource(SEND, _mark_sent),
    FunnelSource(MailReceived, _mark_received),
    JournalLine(SEND, "Mails sent", 10),
    JournalLine(MailReceived, "Mails received", 40, group=_title, only=lambda it: not MailReceived.of(it).again),
)
