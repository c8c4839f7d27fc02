"""Which tasks a job or a reminder was for: those that its agent had in progress when it made it."""

from collections.abc import Sequence

from solvent.store.venture import Venture
from solvent.venture import life, task_board


def in_hand(venture: Venture, agent: str) -> list[int]:
    return [task.id for task in task_board.of(venture).in_state(venture, "in_progress", agent=agent)]


def why_unwanted(venture: Venture, agent: str, tasks: Sequence[int]) -> str | None:
    if life.current(venture).phase in ("closing", "ended"):
        return "the venture ended"
    if agent not in venture.settings.staff:
        return "its agent was taken out of the settings"
    found = (task_board.of(venture).find(venture, task) for task in tasks)
    return "its task was cancelled" if tasks and all(it and it.state == "cancelled" for it in found) else None
