"""What a mission needs of the owner."""

from solvent.gate.alerts import Notice
from solvent.gate.needs import NoticeKind, Rank, Remedy
from solvent.store.venture import Venture
from solvent.venture import deadline, task_board


def _is_untaken(venture: Venture, _: Notice) -> bool:
    board = task_board.of(venture)
    waiting = any(task.agent not in venture.settings.staff for task in board.in_state(venture, "backlog"))
    return deadline.is_research(venture) and waiting and not board.in_state(venture, "in_progress")


FEATURE = (NoticeKind("mission:untaken", _is_untaken, (Remedy("See the tasks", "task list", "/board"),), Rank.HALTED),)
