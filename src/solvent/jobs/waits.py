"""`wait`: an agent with nothing to do sleeps, and its slots are skipped while nothing changes."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from solvent.core.text import line
from solvent.core.validation import Args, Text
from solvent.evidence.events import AgentWaiting
from solvent.evidence.stalls import escalation, levels, runs
from solvent.gate.action import Call, LocalAction, Receipt
from solvent.owner import timetable
from solvent.store.venture import Venture
from solvent.venture import shifts, wakes
from solvent.venture.shifts import Shift

LONGEST_QUIET = timedelta(days=1)
"""After this a slot is worked even if nothing has changed, since Solvent cannot see every change."""


class WaitArgs(Args):
    what: Text
    """What you are waiting for, and from whom."""
    hours: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """When to look again if nothing happens. Default: once there is news, or in a day."""


class Wait(LocalAction[WaitArgs]):
    name = "wait"
    summary = "With nothing else to do, sleep after this shift. A reply, payment, decision or message wakes you."
    args = WaitArgs

    def run(self, call: Call[WaitArgs]) -> Receipt:
        venture, agent, hours, now = call.venture, call.caller.agent, call.args.hours, call.venture.now()
        usual = levels.wait(runs.current(venture, agent).shifts + 1) / timedelta(hours=1)
        until = wakes.sleep(venture, agent, 60 * (hours or usual))
        slot = None if hours else next(timetable.slots(venture, agent, now), None)
        if slot and until <= slot:
            wakes.change(venture, agent, sleeps_until_at=(until := slot + timedelta(seconds=1)))
        wait = wakes.Wait(line(call.args.what, 300), call.caller.shift, until, slot and now + LONGEST_QUIET)
        wakes.WAIT.of(agent).put(venture, wait)
        at = timetable.next_shift_at(venture, agent) or until
        waiting = AgentWaiting(agent=agent, until=at)
        venture.log.append(waiting, actor=agent, shift=call.caller.shift, body=call.args.what)
        later = _if_idle(venture, agent)
        longer = f" ({venture.local(later)} if this shift made no progress)" if later and later > at else ""
        text = f"You will sleep until {venture.local(at)}{longer}, or until woken. Now finish."
        return Receipt(text, standing="observed")


def _if_idle(venture: Venture, agent: str) -> datetime | None:
    """A rest or a back-off is decided only once the shift has ended."""
    shift = shifts.open_of(venture, agent)
    if shift is None or (held := escalation.held_if_idle(venture, shift)) is None:
        return None
    return next(timetable.slots(venture, agent, held - timedelta(microseconds=1)), held)


def _end(wait: wakes.Wait) -> datetime:
    return max(wait.until, wait.quiet_until or wait.until)


def brief(venture: Venture, agent: str) -> str:
    wait = wakes.WAIT.of(agent).get(venture)
    return f"You were waiting for: {wait.what}" if wait else ""


def after_shift(venture: Venture, shift: Shift) -> None:
    """A wake at which the agent only finished leaves its wait as it was. After any other, only the text stays."""
    fact = wakes.WAIT.of(shift.agent)
    if (wait := fact.get(venture)) is None or wait.shift == shift.id:
        return
    with venture.store.write():
        if _end(wait) <= venture.now():
            fact.forget(venture)
        elif shift.outcome != "finished" or shift.steps > 1:
            fact.put(venture, replace(wait, until=_end(wait), quiet_until=None, holds=False))
        elif wait.holds and wait.until > venture.now() and not wakes.timing(venture, shift.agent).sleeps_until_at:
            wakes.change(venture, shift.agent, sleeps_until_at=wait.until)
