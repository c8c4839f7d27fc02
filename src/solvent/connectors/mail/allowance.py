"""Each mail from a person lets two go to them unasked. Bounces, automatic replies and forgeries earn nothing."""

from solvent.store.venture import Venture

EACH = 2
_FORFEITED = "mail_allowance_after"
_WITH_ROOM = (
    "SELECT id FROM mail_received WHERE sender = ? AND kind = 'person' AND suspect = 0 AND id > ? AND ("
    "SELECT COUNT(*) FROM mail_unasked JOIN actions ON actions.id = action "
    f"WHERE received = mail_received.id AND state <> 'failed') < {EACH} ORDER BY id LIMIT 1"
)


def _with_room(venture: Venture, to: str) -> int | None:
    found: int | None = venture.store.value(_WITH_ROOM, to, venture.store.get(_FORFEITED, 0))
    return found


def is_left(venture: Venture, to: str) -> bool:
    """Ask in the intent's transaction, so that two calls cannot both take the last."""
    return _with_room(venture, to) is not None


def use(venture: Venture, to: str, action: int) -> None:
    if received := _with_room(venture, to):
        venture.store.insert("mail_unasked", action=action, received=received)


def forfeit(venture: Venture) -> None:
    """After a restore, nobody knows how often the mail so far was answered."""
    venture.store.put(_FORFEITED, venture.store.next_id("mail_received") - 1)
