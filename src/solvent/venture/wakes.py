"""What brings an agent's next shift forward, and what puts it off. The scheduler reads the result."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from solvent.core.events import OWNER
from solvent.gate import alerts
from solvent.store.database import Row
from solvent.store.venture import Venture

LONGEST_CHAIN = 12
"""Shifts that agents may set off in one another before a slot, the owner or the outside world must start one."""
CHAIN_LAPSES = timedelta(hours=1)
"""What comes this long after a shift is no part of its chain."""
CUT = "chain"
FLOOR = timedelta(minutes=1)
LONGEST_SLEEP = timedelta(days=7)


@dataclass(frozen=True)
class Timing:
    name: str
    schedule: str = ""
    slot_at: datetime | None = None
    sleeps_until_at: datetime | None = None
    """The agent's own choice. Being woken ends it."""
    backs_off_until_at: datetime | None = None
    """For a stall. Being woken passes it."""
    limited_until_at: datetime | None = None
    """For a daily limit, which being woken cannot pass."""
    woken: str | None = None
    woken_at: datetime | None = None
    chain: int = 0
    read_seq: int = 0
    stagnation: int = 0


def timing(venture: Venture, agent: str) -> Timing:
    return Timing(**(venture.store.one("SELECT * FROM agents WHERE name = ?", agent) or {"name": agent}))


def change(venture: Venture, agent: str, **columns: Any) -> None:
    names = ", ".join(columns)
    updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
    venture.store.run(
        f"INSERT INTO agents (name, {names}) VALUES (?{', ?' * len(columns)}) "
        f"ON CONFLICT (name) DO UPDATE SET {updates}",
        agent,
        *columns.values(),
    )


def wake(venture: Venture, agent: str, why: str, *, by: str, chain: int | None = None) -> None:
    """`by` is the owner, Solvent (for the outside world) or an agent. An agent cannot wake itself.

    Where Solvent or an outside worker only passes on what a shift set off, give its place in that shift's `chain`.
    """
    if by == agent or agent not in venture.settings.staff:
        return
    with venture.store.write():
        chain = next_in_chain(venture, by) if chain is None else chain
        if cuts(venture, agent, chain, by=by):
            return
        at = venture.now()
        if by == OWNER:
            alerts.clear(venture, CUT)
        elif own := _last_shift(venture, agent):
            at = max(at, min(own["queued_at"], at) + FLOOR)
        if (already := timing(venture, agent)).woken_at:
            at, chain = min(at, already.woken_at), min(chain, already.chain)
        change(venture, agent, woken=why, woken_at=at, chain=chain)
        venture.log.append("agent.woken", {"agent": agent, "why": why, "by": by})


def _last_shift(venture: Venture, agent: str) -> Row | None:
    return venture.store.one("SELECT * FROM shifts WHERE agent = ? ORDER BY id DESC LIMIT 1", agent)


def next_in_chain(venture: Venture, cause: str) -> int:
    """The place of a shift that `cause` sets off now. 0 starts a new chain."""
    last = _last_shift(venture, cause) if cause in venture.settings.staff else None
    if last is None or (last["ended_at"] and venture.now() - last["ended_at"] >= CHAIN_LAPSES):
        return 0
    return int(last["chain"]) + 1


def cuts(venture: Venture, agent: str, chain: int, *, by: str) -> bool:
    """Whether a shift at this place in a chain is refused. If so, the owner is told."""
    if chain <= LONGEST_CHAIN:
        return False
    venture.log.append("wake.refused", {"agent": agent, "by": by, "why": "too long a chain of wakes"})
    text = (
        f"Agents set off a chain of {LONGEST_CHAIN} shifts by themselves, so {agent} was not woken again. Open tasks "
        f"wait for the next slot, or for `solvent tell --to {agent}`. `solvent task list` shows them."
    )
    alerts.notice(venture, CUT, text)
    return True


def forget_old_cut(venture: Venture) -> None:
    """The notice stays for a day, so that a chain which is cut after every slot alerts only once."""
    last = venture.log.events(kinds=("wake.refused",), last=1)
    if last and abs(venture.now() - last[0].at) > timedelta(days=1):
        alerts.clear(venture, CUT)


def lift_limits(venture: Venture) -> None:
    """Brought forward and not erased, since an agent without slots takes up its unfinished work at that time."""
    venture.store.run("UPDATE agents SET limited_until_at = ? WHERE limited_until_at > ?", *[venture.now()] * 2)


def sleep(venture: Venture, agent: str, minutes: float) -> datetime:
    """Within the owner's floor and a week."""
    floor = venture.settings.agents[agent].min_sleep_minutes
    until = venture.now() + timedelta(minutes=max(min(minutes, LONGEST_SLEEP / timedelta(minutes=1)), floor))
    change(venture, agent, sleeps_until_at=until)
    return until


def why_any_woken(venture: Venture) -> str | None:
    """What has woken one of the agents, if anything has."""
    why: str | None = venture.store.value("SELECT woken FROM agents WHERE woken IS NOT NULL")
    return why


def forget_schedules(venture: Venture) -> None:
    """Each agent's slots are then counted afresh."""
    venture.store.run("UPDATE agents SET schedule = '' WHERE schedule <> ''")
