"""Tasks' results, in words."""

from solvent.core.text import clip, untrusted
from solvent.store.venture import Venture
from solvent.team.board.tasks import Task

RESULT_SIZE = 2500


def ending(venture: Venture, task: Task) -> str:
    if task.state == "cancelled":
        return f"{task.label} was cancelled: {task.result}"
    return f"{task.label} {'is done' if task.state == 'done' else 'failed'}. {result(venture, task, RESULT_SIZE)}"


def for_owner(venture: Venture, task: Task) -> str:
    how = {"done": f"is done, by {task.agent}'s report", "failed": "failed"}.get(task.state, "was cancelled")
    return f"{task.label} {how}. {clip(whole_result(venture, task), 1000)}".strip()


def whole_result(venture: Venture, task: Task) -> str:
    return "\n".join(filter(None, [task.result, venture.store.encode(task.report) if task.report else ""]))


def result(venture: Venture, task: Task, size: int) -> str:
    text = whole_result(venture, task)
    more = "\ntask.show has the rest." if len(text.encode()) > size else ""
    cost = "" if task.agent in venture.settings.staff else f"Cost {venture.show(task.cost)}. "
    return f"{cost}{quoted(venture, task.agent, clip(text, size))}{more}"


def quoted(venture: Venture, author: str, text: str) -> str:
    """An outside worker's words are marked as data, and as unchecked."""
    return text if author in venture.settings.staff else f"Reported by {author}, not checked:\n{untrusted(text)}"
