"""Runs the features' chores when they are due. The table `chores` keeps their due times across restarts."""

from datetime import datetime

from solvent.core import locks
from solvent.gate import alerts
from solvent.gate.features import Chore
from solvent.owner import clock
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_SEEN = Fact[int]("chores_seen", 0)
"""The last event that has had its chance to prompt a chore."""


def take_due(venture: Venture, busy: frozenset[str] = frozenset()) -> tuple[list[Chore], datetime | None]:
    """The chores to run now, which are then not due again for a while, and when the next one will be."""
    clock.watch(venture)
    store, now = venture.store, venture.now()
    with store.write():
        due_at = store.pairs(str, datetime, "SELECT name, due_at FROM chores")
        seen, head = _SEEN.get(venture), venture.log.head()[0]
        kinds = store.column(str, "SELECT DISTINCT kind || '' FROM events WHERE seq > ?", seen)
        due, coming = [], []
        for chore in venture.parts(Chore):
            prompted = any(kind.startswith(on.KIND) for on in chore.on for kind in kinds)
            at = now if prompted else min(due_at.get(chore.name, now), now + chore.every)
            wanted_at = chore.next_at(venture)
            if min(at, wanted_at or at) <= venture.now() and chore.name not in busy:
                due.append(chore)
                at = now + chore.every
            if at != due_at.get(chore.name):
                store.run(
                    "INSERT INTO chores VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET due_at = ?", chore.name, at, at
                )
            coming.append(min(at, wanted_at or at))
        if head != seen:
            _SEEN.put(venture, head)
    return due, min(coming, default=None)


def next_timed(venture: Venture) -> datetime | None:
    """When the next chore that keeps an exact time is due."""
    return min(filter(None, (chore.next_at(venture) for chore in venture.parts(Chore))), default=None)


def run(venture: Venture, chore: Chore) -> None:
    with alerts.watching(venture, f"chore:{chore.name}", f"The chore {chore.name!r}"):
        chore.run(venture)


def run_with_wake(venture: Venture) -> None:
    if not locks.is_held(venture.folder.run_lock):
        clock.watch(venture)
        for chore in venture.parts(Chore):
            if chore.with_wake:
                run(venture, chore)


def run_due(venture: Venture) -> datetime | None:
    """In this thread, for a rehearsal or a test. Gives when the next is due."""
    due, coming = take_due(venture)
    for chore in due:
        run(venture, chore)
    return coming
