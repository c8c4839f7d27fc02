"""Reading the inbox. Each message is taken in once, in one transaction with the cursor that passes it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from solvent.books import orders
from solvent.connectors.mail import (
    classifier,
    contacts,
    erased,
    mail_folder,
    messages,
    parser,
    providers,
    servers,
    threads,
)
from solvent.connectors.mail.events import Kind, MailReceived
from solvent.connectors.mail.parser import Letter
from solvent.connectors.mail.settings import MailSettings
from solvent.connectors.mail.threads import Quoted
from solvent.core import addresses, locks
from solvent.core.text import clip, untrusted
from solvent.gate import alerts, news
from solvent.store.facts import Fact
from solvent.store.venture import Venture

LARGEST = 30_000_000
"""Of a larger message only the start is read, and its attachments are left on the server."""
_START = 256_000
PATIENCE = timedelta(minutes=30)
MOST_TOLD_A_DAY = 15
"""For each thread or customer, and for all strangers. A flood must not bury the owner's words or run up the bill."""
_FATES = {
    "bounce": "bounced",
    "auto-reply": "got an automatic reply",
    "opt-out": "got an opt-out: do not write again",
    "withheld": "got an answer that may hold a key, so only the owner can read it",
}
_CURSOR = Fact[tuple[str, int]]("mail_cursor", ("", 0))
"""The mailbox, and the last UID that was read in it."""
_FAILING_SINCE = Fact[datetime | None]("mail_failing_since", None)
_TOLD = Fact[tuple[str, dict[str, int]]]("mail_told", ("", {}))
"""A day, and how many of its mails were announced from each source."""
_NO_SUCH_MAILBOX = ("5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10")


def read(venture: Venture) -> None:
    """Raises only once the inbox has been out of reach for a while: servers have bad minutes."""
    try:
        catch_up(venture)
    except servers.Unreachable:
        if (since := _FAILING_SINCE.get(venture)) is None:
            _FAILING_SINCE.put(venture, venture.now())
        elif venture.now() - since >= PATIENCE:
            raise
    else:
        if _FAILING_SINCE.get(venture):
            _FAILING_SINCE.forget(venture)


def catch_up(venture: Venture, *, from_launch: bool = False) -> None:
    settings, launched_at = venture.settings.table(MailSettings), venture.launched_at
    if settings.imap is None or launched_at is None:
        return
    with locks.waiting_for(venture.folder.lock(mail_folder.LOCK)), servers.inbox(venture, settings.imap) as inbox:
        # UIDs mean nothing in another mailbox, or after the server has renumbered this one.
        mailbox = f"{settings.user or settings.address} {settings.imap} {inbox.validity}"
        known, last = _CURSOR.get(venture)
        last = last if known == mailbox and not from_launch else 0
        for uid in inbox.after(last, launched_at):
            letter = _fetch(venture, inbox, uid, launched_at)
            with venture.store.write():
                if letter:
                    take_in(venture, letter)
                _CURSOR.put(venture, (mailbox, last := uid))
        if inbox.next_uid > last + 1:
            _CURSOR.put(venture, (mailbox, inbox.next_uid - 1))


def letters(venture: Venture, inbox: servers.Inbox) -> Iterator[tuple[datetime, Letter]]:
    """The start of each message since the launch in the folder that is open, with when it came there."""
    launched_at = (venture.launched_at or venture.now()).replace(microsecond=0)
    for uid in inbox.after(0, launched_at):
        if (facts := inbox.facts(uid)) and facts[0] >= launched_at:
            yield facts[0], parser.parse(inbox.start_of(uid, _START))


def _fetch(venture: Venture, inbox: servers.Inbox, uid: int, launched_at: datetime) -> Letter | None:
    """By the server's own time of receipt: the `Date` header is the sender's to choose."""
    facts = inbox.facts(uid)
    if facts is None or facts[0] < launched_at.replace(microsecond=0):
        return None
    if facts[1] <= LARGEST:
        letter = parser.parse(inbox.start_of(uid, LARGEST))
    else:
        letter = parser.parse(inbox.start_of(uid, _START)).cut_short()
    return None if erased.turns_away(venture, letter, facts[0], *classify(venture, letter)) else letter


def classify(venture: Venture, letter: Letter) -> tuple[Kind, Quoted | None]:
    """Its kind, and the mail of ours that it quotes."""
    quoted = threads.quoted(venture, letter.quotes)
    return classifier.kind_of(letter, quoted.draft.subject if quoted else ""), quoted


def take_in(venture: Venture, letter: Letter) -> None:
    if messages.is_taken_in(venture, letter.digest):
        return
    kind, quoted = classify(venture, letter)
    mark(venture, letter, kind, quoted)
    if letter.sender == venture.settings.table(MailSettings).address.lower():
        kind = "auto-reply"
    if _is_withheld(venture, letter, kind, quoted):
        kind = "withheld"
    number, thread, shown = messages.next_number(venture), quoted.thread if quoted else None, kind != "withheld"
    path = mail_folder.file(venture, number, letter, kind) if shown else None
    body = mail_folder.as_text(letter) if shown else None
    mail = messages.Received(
        id=number,
        seq=venture.log.append(MailReceived(mail=number, kind=kind, thread=thread), body=body),
        at=venture.now(),
        digest=letter.digest,
        kind=kind,
        sender=letter.sender,
        subject=letter.subject if shown else "",
        message_id=letter.message_id,
        thread=thread,
        suspect=classifier.is_suspect(letter),
        path=path,
    )
    messages.add_received(venture, mail)
    if quoted and not quoted.settled:
        threads.ANSWERED.of(quoted.action).put(venture, True)
    _tell(venture, number, letter, kind, quoted, path)
    _alert(venture, number, letter, kind, quoted)


def mark(venture: Venture, letter: Letter, kind: Kind, quoted: Quoted | None) -> None:
    """An opt-out is honoured whoever may have sent it. A bounce must quote our mail, or anyone could block a buyer."""
    if kind == "opt-out":
        for address in filter(None, (letter.sender, quoted.recipient if quoted else "")):
            contacts.mark(venture, address, "opt-out")
    elif kind == "bounce" and quoted and any(status in _NO_SUCH_MAILBOX for status in letter.statuses):
        contacts.mark(venture, quoted.recipient, "bounced")


def _is_withheld(venture: Venture, letter: Letter, kind: Kind, quoted: Quoted | None) -> bool:
    """Quoting our mail excuses a bounce alone: the agent may have asked a provider's help desk for a reset."""
    if kind == "bounce" and quoted:
        return False
    if providers.is_provider(venture.settings, letter.sender):
        return True
    return classifier.holds_a_key(letter, quoted.draft.body if quoted else "") and not (
        orders.is_customer(venture, letter.sender) or providers.is_granted_site(venture, letter.sender)
    )


def _tell(venture: Venture, number: int, letter: Letter, kind: Kind, quoted: Quoted | None, path: str | None) -> None:
    settings, suspect = venture.settings, classifier.is_suspect(letter)
    customer = kind == "person" and not suspect and orders.is_customer(venture, letter.sender)
    wake = None
    if customer or (kind == "person" and quoted):
        text = _notice(number, letter, "a paying customer" if customer else "in a thread of yours", path, 1200)
        wake = None if suspect else "a customer's mail" if customer else "an answer to a mail"
    elif quoted and kind in _FATES:
        text = f"Your mail to {quoted.recipient} {_FATES[kind]} (mail {number})."
    elif kind == "person":
        text = _notice(number, letter, "not in any thread", path, 240)
    elif kind == "auto-reply" and providers.is_granted_site(venture, letter.sender):
        text = _notice(number, letter, "automatic", path, 240)
    else:
        return
    source = f"thread {quoted.thread}" if quoted else addresses.mailbox(letter.sender) if customer else "strangers"
    agent, today = (
        quoted.agent if quoted and quoted.agent in settings.staff else settings.lead,
        _count_today(venture, source),
    )
    if today <= MOST_TOLD_A_DAY:
        news.post(venture, agent, text, wake=wake)
    elif today == MOST_TOLD_A_DAY + 1:
        news.post(
            venture, agent, f"Much mail came today. From mail {number} on, some is only in {mail_folder.FOLDER}/."
        )


def _alert(venture: Venture, number: int, letter: Letter, kind: Kind, quoted: Quoted | None) -> None:
    """Tells the owner of a paying customer whom the agent can no longer reach."""
    if kind == "bounce" and quoted and (order := quoted.draft.order):
        text = f"The delivery of order {order} bounced (mail {number}), so the customer has paid and has nothing."
    elif kind == "opt-out" and orders.is_customer(venture, letter.sender):
        text = f"A paying customer opted out (mail {number}). If they also ask for something, only you can answer."
    else:
        return
    if _count_today(venture, "the owner") <= MOST_TOLD_A_DAY:
        alerts.send(venture, "mail", text)


def _count_today(venture: Venture, source: str) -> int:
    day, counts = _TOLD.get(venture)
    counts = counts if day == venture.today().isoformat() else {}
    counts[source] = counts.get(source, 0) + 1
    _TOLD.put(venture, (venture.today().isoformat(), counts))
    return counts[source]


def _notice(number: int, letter: Letter, whose: str, path: str | None, size: int) -> str:
    forged = ", and its sender may be forged" if classifier.is_suspect(letter) else ""
    files = f", with {len(letter.attachments)} attached" if letter.attachments else ""
    where = f"is in {path}{files}" if path else f"could not be saved under {mail_folder.FOLDER}/"
    start = clip(classifier.own_words(letter.text) or letter.text, size)
    said = untrusted(f"From: {letter.sender}\nSubject: {letter.subject}\n{start}")
    how = f"Answer with reply_to={number}, or use mail.opt_out if they want no more mail."
    return f"Mail {number} ({whose}{forged}) {where}. {how}\n{said}"
