"""The level and the back-off for a number of stalled shifts in a row."""

from datetime import timedelta

from solvent.core.back_off import back_off

REVIEW_AFTER, ARCHIVE_AFTER, PAUSE_AFTER = 3, 5, 10
"""Stalled shifts in a row, for levels 1, 2 and 3."""
TIME_TO_ANSWER = timedelta(days=1)
LONGEST_BACK_OFF = timedelta(days=1)


def level(shifts: int, lasted: timedelta) -> int:
    if shifts >= PAUSE_AFTER:
        return 3
    if shifts >= ARCHIVE_AFTER and lasted >= TIME_TO_ANSWER:
        return 2
    return 1 if shifts >= REVIEW_AFTER else 0


def wait(doublings: int) -> timedelta:
    """Between stalled shifts."""
    return back_off(timedelta(hours=1), doublings, LONGEST_BACK_OFF)
