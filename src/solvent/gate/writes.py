"""The check that every write of every connector passes just before it leaves: has there been a stop?

It binds only the action that the gate is running, so the owner's own take-downs and alerts work while stopped.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from solvent.gate import unfinished
from solvent.gate.action import Call, Failed
from solvent.gate.workers import LAST_STOP, stop_in_force


class Halted(Failed):
    def __init__(self) -> None:
        super().__init__("The owner stopped the venture before its next step.", temporary=True)


@dataclass
class Run:
    """One attempt at an action: whether it has written anything yet, and whether a stop has halted it."""

    call: Call[Any]
    last_stop: int
    """As of the intent. A later stop halts it even if already lifted, since the owner may have changed things."""
    wrote: bool = False
    halted: bool = False

    def check(self) -> None:
        if self.halted or stop_in_force(self.call.venture) or LAST_STOP.get(self.call.venture) != self.last_stop:
            self.halted = True
            raise Halted


_current: ContextVar[Run | None] = ContextVar("run", default=None)


@contextmanager
def running(run: Run) -> Iterator[None]:
    token = _current.set(run)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Run | None:
    """The attempt under way, to pass to another thread that works for it."""
    return _current.get()


def check() -> None:
    """Before a step that leads up to a write. Raises `Halted`."""
    if run := current():
        run.check()


def starting(run: Run | None = None) -> None:
    """Just before a write leaves. Raises `Halted`."""
    if run := run or current():
        run.check()
        run.wrote = True


def leaves(left_behind: str, **ids: str) -> None:
    """Call it after a step. Records what a stop would now leave behind, and the ids needed to finish or clear that."""
    if run := current():
        unfinished.note(run.call.venture, run.call.key, left_behind, ids)


def made() -> Mapping[str, str]:
    """The ids that an attempt which was cut short gave to `leaves`."""
    run = current()
    return unfinished.made(run.call.venture, run.call.key) if run else {}
