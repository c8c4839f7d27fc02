"""Mail that was waiting in the inbox when its sender was erased, which must not bring them back."""

from datetime import datetime

from solvent.connectors.mail import classifier, contacts, threads, wishes
from solvent.connectors.mail.events import Marked
from solvent.connectors.mail.parser import Letter
from solvent.core import addresses
from solvent.core.clock import stamp
from solvent.gate import alerts
from solvent.store.facts import Fact
from solvent.store.log import ERASED
from solvent.store.venture import Venture

_ERASED = Fact[tuple[str, list[str]]]("mail_erased", ("", []))
"""By the hash of a mailbox: when its owner was erased, and the digests of their mails that were turned away."""


def note(venture: Venture, address: str) -> None:
    """For an erasure that could not read the inbox first."""
    _ERASED.of(addresses.mailbox(address)).put(venture, (stamp(venture.now()), []))


def turns_away(venture: Venture, letter: Letter, arrived_at: datetime) -> bool:
    """The reader is not shown it, so their wish stays in doubt unless it is plain.

    The owner is told, since the server's clock may have misplaced a new mail.
    """
    quoted = threads.quoted(venture, letter.quotes)
    kind = classifier.certain(venture, letter, quoted)
    if kind == "bounce" and quoted and quoted.recipient == ERASED:
        return True
    mailbox = addresses.mailbox(letter.sender)
    erased_at, digests = _ERASED.of(mailbox).get(venture)
    if not erased_at or arrived_at > datetime.fromisoformat(erased_at):
        return False
    if letter.digest not in digests:
        with venture.store.write():
            _ERASED.of(mailbox).put(venture, (erased_at, [*digests, letter.digest]))
            if kind == "opt-out":
                contacts.add(venture, contacts.Marking(mailbox, kind, ERASED, venture.now()))
                venture.log.append(Marked(mark=kind, intervention=False), body=ERASED)
            elif kind is None:
                wishes.record(venture, wishes.ERASED_MAIL, [letter.sender], doubted=True)
                text = f"A mail of {venture.local(arrived_at)} is from a person whom you then erased."
                alerts.send(venture, "mail", f"{text} It was not taken in, and is still in your mailbox.")
    return True
