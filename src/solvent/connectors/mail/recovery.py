"""After a restore: taking in the mail, deliveries and opt-outs that the backup does not know of."""

from dataclasses import dataclass
from datetime import datetime

from solvent.books import orders
from solvent.connectors.mail import composer, contacts, threads
from solvent.connectors.mail.parser import Letter
from solvent.screening import screen
from solvent.store.venture import Venture

_DELIVERED = "deliveries_recovered"


@dataclass(frozen=True)
class Lost:
    """A mail that the venture sent."""

    message_id: str
    at: datetime
    to: str
    subject: str
    body: str
    quotes: tuple[str, ...] = ()
    payment: str | None = None
    """Of the order that it delivered."""


def add_sent(venture: Venture, mail: Lost) -> bool:
    """False if it is known already. Answers to it then find their thread, and the same words are not sent again."""
    store, agent = venture.store, venture.settings.lead
    with store.write():
        if known := threads.quoted(venture, [mail.message_id]):
            if not known.settled:
                threads.note_answered(venture, known.action)
            return False
        number, answered = store.next_id("actions"), threads.quoted(venture, mail.quotes)
        store.insert(
            "actions",
            id=number,
            name=threads.SEND,
            agent=agent,
            key=mail.message_id.strip("<>").partition("@")[0],
            fingerprint="",
            args={"to": mail.to, "subject": mail.subject, "body": mail.body},
            frozen={"to": mail.to, "answers": None, "files": {}},
            held=0,
            state="done",
            result="Found after a restore.",
            started_at=mail.at,
            ended_seq=venture.log.append("mail.recovered", {"id": number}),
        )
        store.insert(
            "mail_sent",
            id=number,
            at=mail.at,
            agent=agent,
            recipient=mail.to,
            subject=mail.subject,
            message_id=mail.message_id,
            thread=answered.thread if answered else number,
            cold=contacts.is_cold(venture, mail.to),
            approved=False,
        )
        if mail.payment:
            note_delivered(venture, mail.payment, number)
        else:
            screen.remember(venture, "mail", mail.body, number)
    return True


def note_delivered(venture: Venture, payment: str, action: int | None) -> None:
    """The order itself may be unknown until the payment provider has been read."""
    venture.store.put(_DELIVERED, {payment: action, **venture.store.get(_DELIVERED, {})})


def close_delivered(venture: Venture) -> int:
    """Once every provider has been read. Gives the number of orders that were closed."""
    closed = 0
    with venture.store.write():
        for payment, action in venture.store.get(_DELIVERED, {}).items():
            if (order := orders.of_payment(venture, payment)) and order.delivered_at is None:
                orders.mark_delivered(venture, order.id, action)
                venture.store.run("UPDATE mail_sent SET delivers = ? WHERE id = ?", str(order.id), action)
                closed += 1
        venture.store.forget(_DELIVERED)
    return closed


def read_mailbox(venture: Venture) -> int:
    """Gives the number of sent mails that were found. They come first, so that the inbox's answers find them."""
    from solvent.connectors.mail import classifier, intake, servers

    url, found = servers.settings_of(venture).imap or "", 0
    with servers.inbox(venture, url) as inbox:
        for name, is_sent in sorted(inbox.other_folders().items(), key=lambda folder: not folder[1]):
            if not inbox.open(name):
                continue
            for at, letter in intake.letters(venture, inbox):
                if is_sent:
                    found += bool((mail := _ours(at, letter)) and add_sent(venture, mail))
                elif not venture.store.one("SELECT id FROM mail_received WHERE digest = ?", letter.digest):
                    # The owner may have filed an opt-out away.
                    quoted = threads.quoted(venture, letter.quotes)
                    kind = classifier.kind_of(letter, quoted.args.get("subject", "") if quoted else "")
                    if quoted or not contacts.is_cold(venture, letter.sender):
                        intake.mark(venture, letter, kind, quoted)
    intake.catch_up(venture, from_launch=True)
    return found


def _ours(at: datetime, letter: Letter) -> Lost | None:
    """Not what the owner wrote by hand, which has no footer, or only quotes one."""
    body, footer, _ = letter.text.rpartition(f"\n-- \n{composer.DISCLOSURE}")
    if not (footer and letter.message_id and "list-unsubscribe" in letter.headers):
        return None
    to, payment = letter.headers.get("to", "").lower(), letter.headers.get(composer.ORDER_HEADER.lower())
    return Lost(letter.message_id, at, to, letter.subject, body.strip(), tuple(letter.quotes), payment)
