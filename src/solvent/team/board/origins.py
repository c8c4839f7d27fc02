"""Which tasks a request or a subtask was for: those that its agent had in progress when it made it."""

from collections.abc import Collection
from dataclasses import dataclass

from solvent.core.decoder import decode
from solvent.gate.events import RequestOpened
from solvent.gate.requests import Request
from solvent.store.venture import Venture
from solvent.team.events import TaskAdded, TaskEvent
from solvent.venture import task_board

_FOR_A_CUSTOMER = ("order", "reply_to")
"""A request with one of these arguments answers someone outside, who is waiting whatever becomes of a task."""


@dataclass(frozen=True)
class _Deliverable:
    task: int | None = None


@dataclass(frozen=True)
class Origins:
    _of_tasks: dict[int, set[int]]
    _of_requests: dict[int, set[int]]

    def of_task(self, task_id: int) -> set[int]:
        return self._of_tasks.get(task_id, set())

    def of_request(self, request: Request) -> set[int]:
        if task := decode(_Deliverable, request.frozen).task:
            return {task}
        return set() if any(map(request.args.get, _FOR_A_CUSTOMER)) else self._of_requests.get(request.id, set())


def only_for(origin: set[int], dropped: Collection[int]) -> bool:
    return bool(origin) and origin.issubset(dropped)


def read(venture: Venture) -> Origins:
    """From the events of tasks and requests alone, which an index picks out."""
    board, in_progress = task_board.of(venture), dict[str, str]()
    of_tasks: dict[int, set[int]] = {}
    of_requests: dict[int, set[int]] = {}
    kinds = [kind for kind in venture.log.kinds() if kind.startswith(TaskEvent.KIND)]
    for event in venture.log.scan(kinds=[*kinds, RequestOpened]):
        held = {int(task) for task, agent in in_progress.items() if agent == event.actor}
        match payload := event.payload:
            case TaskAdded(task=task):
                of_tasks[task] = held
            case RequestOpened(request=request) if event.shift:
                of_requests[request] = held
        board.follow(in_progress, payload)
    return Origins(of_tasks, of_requests)
