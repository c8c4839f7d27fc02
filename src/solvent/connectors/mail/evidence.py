"""Mail as evidence for claims, as marks in the funnel, and in the journal."""

import re

from solvent.connectors.mail import messages
from solvent.connectors.mail.drafts import SEND, draft_of
from solvent.connectors.mail.events import MailReceived
from solvent.core.events import Event
from solvent.evidence import marks
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.hooks import FunnelSource, JournalLine, own_addresses
from solvent.gate import action_records
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.store.venture import Venture

_WORDS = "i we mail email e message letter"
_NUMBER = re.compile(r"[0-9]{1,15}")


def _verify_sent(venture: Venture, cited: Citation) -> Finding:
    if _NUMBER.fullmatch(cited.reference):
        sent = messages.sent(venture, int(cited.reference))
    else:
        sent = next(reversed(messages.sent_to(venture, cited.reference.lower())), None)
    if sent is None:
        if action_records.unsettled(venture, SEND):
            return Finding(None, f"No mail to {cited.reference} has a receipt, but a mail's outcome is unknown.")
        return Finding(False, f"No mail to {cited.reference} has a receipt.")
    to, when = sent.recipient, venture.local(sent.at)
    if any(bounce.at >= sent.at for bounce in messages.bounces(venture, sent.thread)):
        return Finding(None, f"The mail to {to} of {when} bounced.")
    return Finding(
        True,
        f"The mail server accepted a mail to {to} on {when}.",
        verbs="sent emailed mailed wrote contacted",
        words=_WORDS,
        names=[f"{word} {to}" for word in ("to", "emailed", "mailed", "contacted")],
        passage=f"{sent.subject}\n\n{draft_of(venture, sent.id).body}",
        whole=cited.reference.isdigit() or len(messages.sent_to(venture, to, or_thread=sent.thread)) == 1,
        source="own",
        party=to,
    )


def _verify_reply(venture: Venture, cited: Citation) -> Finding:
    if _NUMBER.fullmatch(cited.reference):
        got = messages.received(venture, int(cited.reference))
    else:
        got = next(reversed(messages.received_from(venture, cited.reference.lower())), None)
    if got is None:
        return Finding(False, f"No mail from {cited.reference} has been received.")
    sender, when = got.sender, venture.local(got.at)
    if not got.is_genuine:
        why = "failed the sender check" if got.suspect else f"is marked {got.kind}"
        return Finding(None, f"The last mail from {sender}, on {when}, {why}.")
    ours = [mail for mail in messages.sent_to(venture, sender, or_thread=got.thread) if mail.at <= got.at]
    # These verbs count only with the sender as their subject: a reply does not show that "I answered".
    verbs = ("wrote", "replied", "answered") if ours else ("wrote",)
    theirs = [verb for verb in verbs if f"{sender} {verb}" in cited.statement.lower()]
    return Finding(
        True,
        f"A mail from {sender} was received on {when}.",
        verbs=" ".join(["received", "got", *theirs]),
        words=f"{_WORDS} reply answer back" if ours else _WORDS,
        names=[f"from {sender}", *(f"{sender} {verb}" for verb in theirs)],
        passage=messages.text_of(venture, got),
        whole=False,
        source="outside",
        echoed="\n".join(f"{mail.subject}\n{draft_of(venture, mail.id).body}" for mail in ours),
        party=sender,
    )


def _mark_sent(venture: Venture, event: Event) -> None:
    from solvent.connectors.mail.settings import MailSettings

    sent, mailbox = messages.sent(venture, ActionDone.of(event).id), venture.settings.find(MailSettings)
    own = {address.lower() for address in (venture.settings.seller.email, mailbox and mailbox.address) if address}
    if sent is None or sent.delivers or sent.recipient in own:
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


FEATURE = Feature(
    Verifier("mail", _verify_sent),
    Verifier("reply", _verify_reply),
    FunnelSource(SEND, _mark_sent),
    FunnelSource(MailReceived, _mark_received),
    JournalLine(SEND, "Mails sent", 10),
    JournalLine(MailReceived, "Mails received", 40, group=lambda it: f"Mail received ({MailReceived.of(it).kind})"),
)
