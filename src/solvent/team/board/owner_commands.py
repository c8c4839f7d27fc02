"""What the owner can see and do on the board, from the terminal or the control room."""

from collections.abc import Sequence
from typing import Any

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.gate import news
from solvent.store.venture import Venture
from solvent.team import folders
from solvent.team.board import changes, tasks
from solvent.team.board.tasks import Task
from solvent.team.review import submissions
from solvent.team.review.submissions import Submission
from solvent.venture import life
from solvent.venture.task_board import OPEN

RECENT = 20


def add(
    venture: Venture,
    title: str,
    agent: str | None = None,
    *,
    details: str = "",
    after: Sequence[int] = (),
    files: Sequence[str] = (),
    check: str = "",
) -> Task:
    """With no agent, it goes to the lead."""
    agent = venture.settings.lead if agent is None else agent
    # The owner stands one folder above the agents.
    files = [path.removeprefix("./").removeprefix("workspace/") for path in files]
    if (now := life.current(venture)).phase == "ended":
        raise SolventError("The venture has ended, so nobody would do it.", now.after_ending)
    folders.require_visible(venture, agent, files)
    with venture.store.write():
        news.hear_owner(venture)
        return changes.add(
            venture, title, agent, by=OWNER, details=details, after=after, files=files, check_command=check
        )


def cancel(venture: Venture, task_id: int, why: str = "") -> Task:
    with venture.store.write():
        news.hear_owner(venture)
        return changes.cancel(venture, task_id, why, by=OWNER)


def assign(venture: Venture, task_id: int, agent: str) -> Task:
    return changes.assign(venture, task_id, agent, by=OWNER)


def listing(venture: Venture, *, everything: bool = False) -> list[dict[str, Any]]:
    """The open tasks, then those added last among the ended. Each is JSON but for its times."""
    with venture.store.read():
        ended = tasks.in_state(venture, *tasks.CLOSED, last=None if everything else RECENT)
        stage = submissions.stages(venture)
        return [_row(venture, task, stage.get(task.id)) for task in tasks.in_state(venture, *OPEN) + ended]


def detail(venture: Venture, task_id: int) -> dict[str, Any]:
    with venture.store.read():
        task, rounds = tasks.get(venture, task_id), submissions.of_task(venture, task_id)
        last = rounds[-1].state if rounds else None
        return _row(venture, task, last if task.state == "review" else None) | {
            "details": task.details,
            "files": task.files,
            "check": task.check_command or None,
            "feedback": task.feedback or None,
            "result": task.result or None,
            "report": task.report,
            "standing": "confirmed" if last == "approved" else "reported",
            "rounds": [_round(one) for one in rounds],
        }


def frozen_file(venture: Venture, task_id: int, path: str) -> bytes:
    """As it was last handed in."""
    return submissions.read(venture, tasks.get(venture, task_id), path)


def _row(venture: Venture, task: Task, stage: str | None) -> dict[str, Any]:
    return {
        "id": str(task.id),
        "title": task.title,
        "agent": task.agent,
        "added_by": task.added_by,
        "state": task.state,
        "stage": stage,
        "waits_for": [str(other) for other in tasks.waits_for(venture, task)] if task.state == "backlog" else [],
        "attempts": task.attempts,
        "round": task.round,
        "lease_expires_at": task.lease_until_at,
        "cost": money.exact_or_null(task.cost),
        "added_at": task.added_at,
        "changed_at": task.changed_at,
        "seq": task.changed_seq,
    }


def _round(one: Submission) -> dict[str, Any]:
    return {
        "round": one.round,
        "author": one.author,
        "state": one.state,
        "summary": one.summary,
        "files": one.files,
        "checks": one.checks,
        "notes": one.notes,
        "comment": one.comment,
        "request": None if one.request is None else str(one.request),
    }
