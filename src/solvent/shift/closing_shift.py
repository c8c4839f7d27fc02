"""What follows a closing shift: the end of the venture, or another try at its last words."""

from datetime import datetime, timedelta

from solvent.books import clock_gaps, funds, rent
from solvent.core.text import line
from solvent.gate import alerts, lifecycle, owed
from solvent.shift.endings import Ending
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import life, wakes
from solvent.venture.shifts import Shift

MOST_TRIES = 3
"""Closing shifts that end without a handover. One ended by an outage, a stop or a daily limit does not count."""
PAUSE = timedelta(minutes=5)
PATIENCE = timedelta(days=7)
_TRIES = Fact[dict[str, int]]("closing_tries", {})
"""By the time at which the venture began to close."""
_UNPAID = ("out_of_money", "shift_limit", "cap", "too_tight")


def settle(venture: Venture, shift: Shift, ending: Ending) -> None:
    """In the transaction that ends the shift."""
    now, cause = life.current(venture), ending.fault.kind if ending.fault else None
    if ending.finish and shift.handover:
        lifecycle.end(venture, shift.handover.summary)
        return
    # All the tries share one allowance, and rent must not eat it between them.
    funds.spend_closing_allowance(venture, shift.cost)
    rent.waive(venture)
    if ending.outcome == "stopped" or ending.edited:
        return
    since, earlier = datetime.fromisoformat(now.since), _TRIES.get(venture)
    tries = earlier.get(now.since, 0) + (ending.outcome != "model_down" and cause != "daily_limit")
    _TRIES.put(venture, {now.since: tries})
    why = line(ending.reason, 300)
    if cause in _UNPAID or tries >= MOST_TRIES or clock_gaps.deadline(venture, since + PATIENCE) <= venture.now():
        lifecycle.end(venture, f"There are no last words. {why}")
        return
    again = venture.midnight(1) if cause == "daily_limit" else venture.now() + PAUSE
    wakes.change(venture, shift.agent, limited_until_at=again)
    if now.since not in earlier:
        text = f"The venture is ending. {now.reason} Its closing shift did not finish, and will be tried again. {why}"
        alerts.send(venture, "ending", f"{text}\n{owed.describe(venture)}".strip())
