"""When each agent works next, and what is keeping it. The scheduler acts on the same answers that the owner sees."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import merge
from itertools import islice, repeat

from solvent.books import funds
from solvent.core import schedule
from solvent.gate import priority
from solvent.models import health
from solvent.store.venture import Venture
from solvent.venture import shifts, wakes

DEFAULT_SLEEP = timedelta(hours=4)
"""For an agent that chooses when to wake, and did not."""
ASLEEP, MODEL_DOWN, SLEEP_ENDED = "asleep", "the model is down", "its sleep ended"


@dataclass(frozen=True)
class Plan:
    held: tuple[datetime, str] | None
    """Until when no slot starts a shift, and why."""
    call: tuple[datetime, str] | None
    """When something other than a slot starts one, and what."""
    barred_until: datetime | None
    """Until when nothing starts one, for a limit or a model that is down."""


def slots(venture: Venture, agent: str, after: datetime) -> Iterator[datetime]:
    return schedule.slots(venture.settings.agents[agent].schedule, after, venture.zone, venture.launched_at or after)


def coming(venture: Venture, after: datetime, count: int) -> list[tuple[datetime, str]]:
    each = (zip(slots(venture, agent, after), repeat(agent)) for agent in venture.settings.staff)
    return list(islice(merge(*each), count))


def plan(venture: Venture, agent: str) -> Plan:
    timing, kind = wakes.timing(venture, agent), venture.settings.agents[agent].schedule
    last = shifts.last_ended(venture, agent)
    down = health.all_down(venture, health.next_model(venture, agent)) if venture.settings.models else None
    firm = _known((limited_until(venture, agent), "a limit is reached"), (down.probe_at if down else None, MODEL_DOWN))
    backing_off = "backing off from a stall" if timing.stagnation else "backing off until something happens"
    soft = _known((timing.sleeps_until_at, ASLEEP), (timing.backs_off_until_at, backing_off))
    calls = _known(
        (timing.woken_at, timing.woken or ""),
        (down.probe_at if down and last and last.outcome == "model_down" else None, "a probe of the model"),
    )
    if kind in (schedule.SELF, schedule.EVENTS):
        unfinished = timing.limited_until_at if last and last.outcome == "limit" else None
        default = (
            (last.ended_at + DEFAULT_SLEEP if last and last.ended_at else venture.launched_at)
            if kind == schedule.SELF
            else None
        )
        if own := timing.sleeps_until_at or unfinished or default:
            calls.append((max([own, *(at for at, _ in soft)]), SLEEP_ENDED))
    call = min(calls, default=None)
    barred_until = max((at for at, _ in firm), default=None)
    return Plan(max(firm + soft, default=None), call and (max(call[0], barred_until or call[0]), call[1]), barred_until)


def limited_until(venture: Venture, agent: str) -> datetime | None:
    """A limit that cut a routine shift off holds back none for a buyer or the owner, which may spend more."""
    until = wakes.timing(venture, agent).limited_until_at
    last = shifts.last_ended(venture, agent) if until and until > venture.now() else None
    routine = last and not last.closing and not funds.may_spend_kept(venture, agent, last.id)
    kept = venture.settings.money.customer_percent
    return None if routine and kept and priority.is_awaited(venture, agent) else until


def _known(*pairs: tuple[datetime | None, str]) -> list[tuple[datetime, str]]:
    return [(at, why) for at, why in pairs if at]


def next_shift_at(venture: Venture, agent: str) -> datetime | None:
    now, found = venture.now(), plan(venture, agent)
    after = max(now, found.held[0] - timedelta(microseconds=1)) if found.held else now
    times = [next(slots(venture, agent, after), None), found.call and max(found.call[0], now)]
    return min(filter(None, times), default=None)
