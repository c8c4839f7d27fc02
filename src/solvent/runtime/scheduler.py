"""Turns slots and wakes into queued shifts. Each slot gets one shift or one recorded skip, in one transaction."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import chain, takewhile
from zoneinfo import ZoneInfo

from solvent.core import schedule
from solvent.core.events import OWNER
from solvent.gate import priority, readiness, recovery, waker
from solvent.gate.stop import is_stopped
from solvent.models import health
from solvent.owner import clock, stop_and_resume, timetable
from solvent.runtime.events import SlotsSkipped
from solvent.store.venture import Venture
from solvent.venture import deadline, life, shifts, wakes
from solvent.venture.shifts import Shift

LONGEST_PASSED_OVER = timedelta(minutes=30)
BY_SCHEDULE = "its schedule"


def start_at_once(venture: Venture) -> None:
    """Makes the first shifts due, when `run` launches the venture."""
    if readiness.awaits_data(venture):
        return  # the mission's start wakes its manager
    for agent in venture.settings.staff:
        if agent == venture.settings.lead or venture.settings.agents[agent].schedule != "events":
            waker.wake(venture, agent, "the launch", by=OWNER)


def tick(venture: Venture) -> datetime | None:
    """Queues what is due. Gives the next time at which something will be, unless an event comes first."""
    stop_and_resume.record(venture)
    clock.watch(venture)
    with venture.store.write():
        phase, stopped = life.current(venture).phase, is_stopped(venture.folder)
        for shift in shifts.all_open(venture):
            if shift.agent not in venture.settings.staff and not shifts.is_worked(venture, shift):
                _abandon(venture, shift)
        if phase in ("closing", "ended"):
            wakes.forget_schedules(venture)
            due = phase == "closing" and not stopped and not shifts.all_open(venture)
            return _tick_closing(venture) if due else None
        halt = "stopped" if stopped else "paused" if phase == "paused" else None
        return min(filter(None, [_tick_agent(venture, agent, halt) for agent in venture.settings.staff]), default=None)


def _abandon(venture: Venture, shift: Shift) -> None:
    recovery.settle_interrupted(venture, shift.id)
    shifts.end(venture, shift, "failed", "The agent was taken out of the settings.", 0, None)


def _tick_closing(venture: Venture) -> datetime | None:
    """A closing shift that left no last words is tried again, once whatever ended it has passed."""
    lead = venture.settings.lead
    tried = any(shift.closing for shift in shifts.ended(venture, lead, 1))
    if tried and (until := timetable.plan(venture, lead).barred_until) and until > venture.now():
        return until
    shifts.queue(venture, lead, "the ending", closing=True)
    return None


def _tick_agent(venture: Venture, agent: str, halt: str | None) -> datetime | None:
    slot = _next_slot(venture, agent)
    now, plan, at_work = venture.now(), timetable.plan(venture, agent), shifts.open_of(venture, agent)
    if slot and slot <= now:
        held_until, held_by = plan.held if plan.held and plan.held[0] > now else (None, None)
        if not halt and (at_work or held_by == timetable.MODEL_DOWN):
            return None if at_work else held_until  # the slot stays due
        if held_by == timetable.ASLEEP and _came_before_sleep(venture, agent, slot, plan):
            held_by = None
        due = deque(takewhile(lambda at: at <= now, chain([slot], timetable.slots(venture, agent, slot))))
        why_not = halt or held_by
        taken = None if why_not else due.pop()
        if due:
            why = why_not or "missed"
            venture.log.append(SlotsSkipped(agent=agent, count=len(due), first=due[0], last=due[-1], why=why))
        slot = next(timetable.slots(venture, agent, now), None)
        wakes.change(venture, agent, slot_at=slot)
        if taken:
            shifts.queue(venture, agent, BY_SCHEDULE, slot=taken)
            return slot
    if halt or at_work or plan.call is None:
        return slot
    if plan.call[0] <= now:
        _queue_woken(venture, agent, plan.call[1])
        return slot
    return min(filter(None, (slot, plan.call[0])))


def _came_before_sleep(venture: Venture, agent: str, slot: datetime, plan: timetable.Plan) -> bool:
    """Whether the slot fell due during an unscheduled shift. The sleep that such a shift asks for does not skip it."""
    last = shifts.last_ended(venture, agent)
    waits = (plan.barred_until, wakes.timing(venture, agent).backs_off_until_at)
    # A mission's manager is put to sleep by Solvent, so that only a change wakes it.
    if last is None or deadline.is_research(venture) or any(at and at > venture.now() for at in waits):
        return False
    return last.why != BY_SCHEDULE and last.ended_at is not None and slot <= last.ended_at


def _queue_woken(venture: Venture, agent: str, why: str) -> None:
    """An agent wakes itself with a reminder, a job or, if it has no schedule, a wait. Each counts in its chain."""
    by_itself = why == timetable.SLEEP_ENDED and venture.settings.agents[agent].schedule == schedule.EVENTS
    arranged = why in (waker.REMINDER, waker.JOB)
    place = waker.next_in_chain(venture, agent) if by_itself or arranged else 0
    if not waker.cuts(venture, agent, place, by=agent):
        shifts.queue(venture, agent, why, chain=place)
    elif arranged:
        for part in venture.parts(waker.OwnCalls):
            part.hand_over(venture, agent)
    else:
        wakes.change(venture, agent, sleeps_until_at=None, limited_until_at=None)


def _next_slot(venture: Venture, agent: str) -> datetime | None:
    """A new or edited schedule counts from when it is first seen, but no edit loses a slot that is due."""
    timing, now, own = wakes.timing(venture, agent), venture.now(), venture.settings.agents[agent].schedule
    written = f"{own} in {venture.settings.venture.timezone}"
    if timing.schedule == written:
        return timing.slot_at
    old, _, old_zone = timing.schedule.partition(" in ")
    slot = next(timetable.slots(venture, agent, now), None)
    if old and slot and timing.slot_at:
        if old == own:
            slot = schedule.rezoned(own, timing.slot_at, ZoneInfo(old_zone), venture.zone, now)
        elif timing.slot_at <= now:
            slot = timing.slot_at
    wakes.change(venture, agent, schedule=written, slot_at=slot)
    if old and old != own:
        wakes.change(venture, agent, sleeps_until_at=None)  # it was chosen under the old schedule
    return slot


def wanting_a_worker(venture: Venture) -> list[Shift]:
    """The queued and interrupted shifts that may start now."""
    return startable(venture, {shift: shifts.is_worked(venture, shift) for shift in shifts.all_open(venture)})


def startable(venture: Venture, is_worked: Mapping[Shift, bool]) -> list[Shift]:
    """Customers first. Shifts that share a local server go one model at a time, so that it does not swap."""
    if is_stopped(venture.folder):
        return []
    every = [shift for shift in is_worked if shift.agent in venture.settings.staff]
    waiting = [shift for shift in every if not is_worked[shift]]
    longest_waiting = waiting[:1]
    if waiting[1:]:
        waiting.sort(key=lambda shift: not priority.is_first(venture, shift))
    overdue = any(venture.now() - shift.queued_at > LONGEST_PASSED_OVER for shift in waiting)
    oldest = longest_waiting if overdue else waiting
    loaded: dict[str, str] = {}
    for shift in [shift for shift in every if is_worked[shift]] + oldest + waiting:
        if local := _local_model(venture, shift):
            loaded.setdefault(*local)
    return [
        shift
        for shift in waiting
        if not (local := _local_model(venture, shift)) or (loaded[local[0]] == local[1] and shift in oldest)
    ]


def _local_model(venture: Venture, shift: Shift) -> tuple[str, str] | None:
    model = venture.settings.models[health.next_model(venture, shift.agent)]
    return (model.url, model.name) if model.is_local else None
