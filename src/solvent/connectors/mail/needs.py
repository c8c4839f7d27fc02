"""What mail needs of the owner: held mail, and buyers who have had no answer."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.books import orders
from solvent.connectors.mail import messages
from solvent.core.clock import span
from solvent.core.text import count, line
from solvent.gate import requests
from solvent.gate.needs import Need, Needs, NoticeKind, Rank, Remedy
from solvent.owner.wording import InRoom
from solvent.store.venture import Venture

MOST_NAMED = 10
PATIENCE = timedelta(days=1)
FORGOTTEN = timedelta(days=14)


def _held(venture: Venture) -> Iterator[Need]:
    if not (held := messages.waiting(venture)):
        return
    senders = list(dict.fromkeys(mail.sender or "nobody" for mail in held))
    buyers = [sender for sender in senders if orders.is_customer(venture, sender)]
    named = [f"{line(it, 80)} (a customer)" for it in buyers] + [line(it, 80) for it in senders if it not in buyers]
    more = f" and {len(named) - MOST_NAMED} more" if named[MOST_NAMED:] else ""
    warning = " A provider may be warning you." if any(mail.waits == "warning" for mail in held) else ""
    text = f"{count(len(held), 'mail')} waiting for you, from {', '.join(named[:MOST_NAMED])}{more}.{warning}"
    read = Remedy("Read the held mail", "mail held", "/mail" if held[1:] else f"/mail/{held[0].id}")
    yield Need("held_mail", text, (read,), Rank.BUYER if buyers else Rank.DECISION, quotes=True)


def _unanswered(venture: Venture) -> Iterator[Need]:
    """Beyond a bare thank-you, only the owner can judge that a mail needs no answer."""
    now = venture.now()
    latest = {mail.sender: mail for mail in messages.unanswered(venture, now - FORGOTTEN, now - PATIENCE)}
    asked = {request.recipient.lower() for request in requests.undone(venture)} if latest else set()
    for sender, mail in latest.items():
        if sender not in asked and orders.is_customer(venture, sender):
            who, about = line(sender, 80), line(mail.subject, 100)
            text = f"{who}, a customer, has had no answer for {span(now - mail.at)}: {about}"
            read = Remedy(
                "Read it", f"mail thread {mail.thread}" if mail.thread else "mail list", f"/events/{mail.seq}"
            )
            tell = Remedy("Have the agent answer", "tell TEXT", "/conversation")
            yield Need("unanswered", text, (read, tell), Rank.BUYER, dismiss=f"mail-{mail.id}", quotes=True)


FEATURE = (
    Needs(_held),
    Needs(_unanswered),
    NoticeKind("mail:held", listed=False),
    InRoom("Inbox", "mail held", "mail release", "mail dismiss"),
    InRoom("Customers", "mail"),
)
