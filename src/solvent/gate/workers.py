"""How a stop reaches workers on other machines, and how they confirm it. On one machine none of this is needed."""

import time
from datetime import timedelta

from solvent.gate.stop import is_stopped
from solvent.sandbox.processes import kill_all
from solvent.store.facts import Fact
from solvent.store.venture import Venture

STOPPED = Fact[int]("stopped", 0)
"""The event of the stop in force, or 0."""
LAST_STOP = Fact[int]("last_stop", 0)
"""The event of the latest stop, in force or lifted. No stop is lifted before it has one."""
REPORT_S = 60
FORGET_AFTER = timedelta(minutes=10)
"""A worker that has been silent for this long lost its leases long ago, and ended its own sandboxes then."""


def stop_in_force(venture: Venture) -> bool:
    """A shared volume may show the stop's file late, so a shared database carries the stop too."""
    return is_stopped(venture.folder) or bool(venture.store.connection.url and STOPPED.get(venture))


class StopConfirmer:
    def __init__(self, name: str) -> None:
        self.name = name
        self._reported: dict[Venture, tuple[int, float]] = {}

    def answer(self, venture: Venture) -> None:
        if not venture.store.connection.url:
            return
        stop = STOPPED.get(venture)
        confirmed, at = self._reported.get(venture, (None, 0.0))
        if stop == confirmed and time.monotonic() - at < REPORT_S:
            return
        if stop:
            kill_all(venture.folder.sandboxes)
        sql = "INSERT INTO workers VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET seen_at = ?, stop = ?"
        venture.store.run(sql, self.name, *(venture.now(), stop) * 2)
        venture.store.run("DELETE FROM workers WHERE seen_at < ?", venture.now() - FORGET_AFTER)
        self._reported[venture] = (stop, time.monotonic())

    def leave(self) -> None:
        for venture in self._reported:
            venture.store.run("DELETE FROM workers WHERE name = ?", self.name)


def unconfirmed(venture: Venture) -> list[str]:
    """The workers that have yet to say that the stop in force has left them no agent process."""
    sql = "SELECT name FROM workers WHERE stop <> ? AND seen_at >= ? ORDER BY name"
    return venture.store.column(str, sql, STOPPED.get(venture), venture.now() - FORGET_AFTER)


def forget_all(venture: Venture) -> None:
    venture.store.run("DELETE FROM workers")
