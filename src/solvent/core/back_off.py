"""How long to wait after repeated failures."""

from datetime import timedelta


def back_off(first: timedelta, doublings: int, longest: timedelta) -> timedelta:
    """`first`, doubled that many times, but at most `longest`."""
    return min(first * (1 << min(doublings, 20)), longest)
