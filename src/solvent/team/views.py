"""The board as the rest of Solvent sees it."""

from solvent.core.events import SOLVENT, Payload
from solvent.gate.features import Feature
from solvent.store.venture import Venture
from solvent.team import events
from solvent.team.board import tasks
from solvent.venture.shifts import Shift
from solvent.venture.task_board import OPEN, TaskBoard


class Board(TaskBoard):
    decisions = ("task.add", "task.assign", "task.cancel")
    find = staticmethod(tasks.find)
    in_state = staticmethod(tasks.in_state)
    done_since = staticmethod(tasks.done_since)

    def follow(self, in_progress: dict[str, str], payload: Payload) -> None:
        match payload:
            case events.TaskStarted(task=task, agent=agent) | events.TaskClaimed(task=task, agent=agent):
                in_progress[str(task)] = agent
            case events.TaskAdded() | events.TaskProgress() | events.TaskReturned() | events.TaskPassed():
                pass
            case events.TaskEvent(task=task):
                in_progress.pop(str(task), None)

    def take_up(self, venture: Venture, shift: Shift) -> None:
        from solvent.team.board import task_wakes

        task_wakes.start_tasks(venture, shift)

    def add(self, venture: Venture, title: str, agent: str, details: str) -> int:
        from solvent.team.board import changes

        return changes.add(venture, title, agent, by=SOLVENT, details=details).id

    def cancel(self, venture: Venture, task_id: int, why: str, *, by: str) -> None:
        from solvent.team.board import changes

        if tasks.get(venture, task_id).state in OPEN:
            changes.cancel(venture, task_id, why, by=by)


FEATURE = Feature(Board())
