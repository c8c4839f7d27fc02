"""When an agent's own reminders and jobs want it woken. `status` loads this file."""

from datetime import datetime

from solvent.gate.waker import JOB, REMINDER, OwnCalls
from solvent.jobs import register, reminders
from solvent.store.venture import Venture


def _first(venture: Venture, agent: str) -> tuple[datetime, str] | None:
    calls = [(it.due_at, REMINDER) for it in reminders.pending(venture, agent)[:1]]
    if since := register.calling_since(venture, agent):
        calls.append((since, JOB))
    return min(calls, default=None)


def hand_over(venture: Venture, agent: str) -> None:
    if (first := _first(venture, agent)) and first[0] <= venture.now():
        with venture.store.write():
            reminders.hand_over(venture, agent)
            register.end_calls(venture, agent)


FEATURE = (OwnCalls(_first, hand_over),)
