"""The board as the rest of Solvent sees it."""

from solvent.core.events import SOLVENT
from solvent.gate.features import Feature
from solvent.store.venture import Venture
from solvent.team.board import changes, tasks
from solvent.venture.task_board import OPEN, TaskBoard


class Board(TaskBoard):
    find = staticmethod(tasks.find)
    in_state = staticmethod(tasks.in_state)
    done_since = staticmethod(tasks.done_since)

    def add(self, venture: Venture, title: str, agent: str, details: str) -> int:
        return changes.add(venture, title, agent, by=SOLVENT, details=details).id

    def cancel(self, venture: Venture, task_id: int, why: str, *, by: str) -> None:
        if tasks.get(venture, task_id).state in OPEN:
            changes.cancel(venture, task_id, why, by=by)


FEATURE = Feature(Board())
