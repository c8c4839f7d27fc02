"""Jobs, reminders and waits, which every venture has."""

from datetime import timedelta

from solvent.gate.features import AfterShift, BeforeShift, Chore, Feature, Section
from solvent.jobs import actions, keeper, listing, register, reminders, waits
from solvent.store.venture import Venture
from solvent.venture.shifts import Shift


def _before_shift(venture: Venture, shift: Shift) -> None:
    keeper.tidy(venture)
    with venture.store.write():
        reminders.hand_over(venture, shift.agent)


def _after_shift(venture: Venture, shift: Shift) -> None:
    """A job whose news did not fit into the shift calls again."""
    if shift.outcome == "failed" or not register.calling_since(venture, shift.agent):
        with venture.store.write():
            register.end_calls(venture, shift.agent)
    waits.after_shift(venture, shift)


def _brief(venture: Venture, agent: str) -> str:
    return f"{waits.brief(venture, agent)}\n{listing.brief(venture, agent)}"


FEATURE = Feature(
    waits.Wait(),
    actions.Remind(),
    actions.CancelReminder(),
    actions.Start(),
    actions.List(),
    actions.CancelJob(),
    Section("Reminders and jobs", _brief, 2400),
    Chore("jobs", timedelta(days=1), keeper.tend, next_at=keeper.next_at),
    BeforeShift(_before_shift),
    AfterShift(_after_shift),
)
