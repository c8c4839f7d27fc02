"""The board as an agent reads it. An agent alone, with no task, is told nothing."""

from solvent.core.events import who
from solvent.core.text import clip, line
from solvent.store.venture import Venture
from solvent.team import folders
from solvent.team.board import task_text, tasks
from solvent.team.board.tasks import Task
from solvent.team.review import rounds, submissions
from solvent.team.review.submissions import Submission

TEAM_SIZE = 2000
TASKS_SIZE = 16_000
REVIEW_SIZE = 4000
PAGE = 12_000
_IN_FULL = 2
_LISTED = 15
_EARLIER_SIZE = 1500


def team(venture: Venture, agent: str) -> str:
    settings = venture.settings
    others = [name for name in settings.agents if name != agent]
    width = max((TEAM_SIZE - 400) // max(len(others), 1) - 30, 10)
    lines = []
    for name in others:
        own = settings.agents[name]
        mark = " (outside worker)" if own.external else " (lead)" if name == settings.lead else ""
        lines.append(f"- {name}{mark}: {line(own.role.partition('. ')[0], min(width, 120))}".removesuffix(": "))
    if len(settings.staff) > 1:
        lines.append(f"{settings.folder_of(agent)} is private to you. The rest of the workspace is shared.")
    if rounds.is_on(venture):
        lines.append("Hand work in with task.submit. Only a snapshot that the owner approved can be published.")
    return "\n".join(lines)


def own_tasks(venture: Venture, agent: str) -> str:
    every = tasks.concerning(venture, agent)
    due = [task for task in every if task.agent == agent and tasks.is_workable(venture, task)]
    due.sort(key=lambda task: not task.feedback)
    numbers = {task.id for task in due}
    rest = [task for task in every if task.id not in numbers]
    lines = [_assignment(venture, task) for task in due[:_IN_FULL]]
    brief = [*due[_IN_FULL:], *rest]
    lines += [summary(venture, task) for task in brief[:_LISTED]]
    if len(brief) > _LISTED:
        lines.append(f"{len(brief) - _LISTED} more: see task.list.")
    return "\n".join(lines)


def to_review(venture: Venture, agent: str) -> str:
    waiting = submissions.in_state(venture, "lead") if agent == venture.settings.lead else []
    lines = [
        _indented(f"- {tasks.get(venture, one.task).label}, {_handed_in(venture, one, 400)}")
        for one in waiting
        if one.author != agent
    ]
    return "\n".join(["Read the files, then task.pass or task.send_back.", *lines]) if lines else ""


def summary(venture: Venture, task: Task) -> str:
    waits = ", ".join(map(str, tasks.waits_for(venture, task)))
    return f"- {task.label}: {task.agent}, {task.state}{f', waits for {waits}' if waits else ''}"


def in_full(venture: Venture, task: Task, offset: int) -> str:
    parts = [_assignment(venture, task, f", for {task.agent}, {task.state}")] if not offset else []
    for one in submissions.of_task(venture, task.id)[-1:] if not offset else ():
        paths = clip("\n".join(one.files), 2000)
        parts.append(f"Last handed in {_handed_in(venture, one, 0)}")
        if paths:
            parts.append(task_text.quoted(venture, one.author, paths))
    if text := task_text.whole_result(venture, task):
        parts.append(f"Result: {_page(venture, task.agent, text, offset)}")
    return "\n".join(parts)


def frozen_file(venture: Venture, task: Task, path: str, offset: int) -> str:
    return _page(venture, task.agent, submissions.read(venture, task.id, path).decode(errors="replace"), offset)


def _page(venture: Venture, author: str, text: str, offset: int) -> str:
    shown = text[offset : offset + PAGE].encode()[:PAGE].decode(errors="ignore")
    end = offset + len(shown)
    return task_text.quoted(venture, author, shown) + (f"\n[More: offset {end}]" if end < len(text) else "")


def _assignment(venture: Venture, task: Task, standing: str = "") -> str:
    parts = [
        f"- Task {task.id}, from {who(task.added_by)}{standing}: {task.title}",
        task.feedback and f"It came back after round {task.round}. {task.feedback}",
        task.details,
        f"Files to hand in: {', '.join(task.files)}" if task.files else "",
        task.check_command and f"This must pass on them: {task.check_command}",
        *(_earlier(venture, tasks.get(venture, number), len(task.after)) for number in task.after),
    ]
    return _indented("\n".join(filter(None, parts)))


def _earlier(venture: Venture, task: Task, among: int) -> str:
    size = max(_EARLIER_SIZE // among, 20)
    return f"{task.label} came first. {task_text.result(venture, task, size)}" if task.state == "done" else ""


def _handed_in(venture: Venture, one: Submission, size: int) -> str:
    copied = one.state == "lead" or (one.author not in venture.settings.staff and one.state != "returned")
    place = f", in {folders.place_of(one)}" if one.files and copied else ""
    said = f"\n{task_text.quoted(venture, one.author, line(one.summary, size))}" if size and one.summary else ""
    return f"by {one.author}, round {one.round}{place}. {line(one.checks, 600)}{said}"


def _indented(text: str) -> str:
    """So that no line of someone else's text can pass for a part of the brief."""
    return text.replace("\n", "\n  ")
