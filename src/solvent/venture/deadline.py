"""Whether a venture is a research mission, which ends at a deadline and is judged by its report, not by sales."""

from collections.abc import Callable
from datetime import datetime

from solvent.core.features import Hook
from solvent.store.venture import Venture


class Deadline(Hook[Callable[[Venture], datetime | None]]):
    """Gives the time at which the mission ends, or None before it has started."""

    FILE = "views"


def is_research(venture: Venture) -> bool:
    return bool(venture.parts(Deadline))


def has_passed(venture: Venture) -> bool:
    return any((at := hook.run(venture)) and at <= venture.now() for hook in venture.parts(Deadline))
