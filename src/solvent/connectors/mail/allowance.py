"""Each mail from a person lets two go to them unasked. Bounces, automatic replies and forgeries earn nothing."""

from solvent.connectors.mail import messages
from solvent.gate import action_records
from solvent.store.facts import Fact
from solvent.store.venture import Venture

EACH = 2
_FORFEITED = Fact[int]("mail_allowance_after", 0)
"""Received mail up to this number has no allowance left."""


def _first_unspent(venture: Venture, to: str) -> int | None:
    """The number of their oldest mail that has some allowance left."""
    forfeited = _FORFEITED.get(venture)
    for mail in messages.received_from(venture, to):
        if mail.is_genuine and mail.id > forfeited:
            sent = venture.store.column(int, "SELECT action FROM mail_unasked WHERE received = ?", mail.id)
            if sum(action_records.state_of(venture, action) != "failed" for action in sent) < EACH:
                return mail.id
    return None


def is_left(venture: Venture, to: str) -> bool:
    """Ask in the intent's transaction, so that two calls cannot both take the last."""
    return _first_unspent(venture, to) is not None


def use(venture: Venture, to: str, action: int) -> None:
    if received := _first_unspent(venture, to):
        venture.store.insert("mail_unasked", action=action, received=received)


def forfeit(venture: Venture) -> None:
    """After a restore, nobody knows how often the mail so far was answered."""
    _FORFEITED.put(venture, messages.next_number(venture) - 1)
