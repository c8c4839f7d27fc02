"""Work that was handed in: a frozen snapshot of its files, and where it has got to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from solvent.core.errors import SolventError
from solvent.memory.snapshots import Files, Manifest
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.team.board import Task

State = Literal["checks", "lead", "owner", "approved", "accepted", "returned", "withdrawn"]
"""The first three name what it waits for. `accepted` passed its checks in a team that has no review."""


@dataclass(frozen=True)
class Submission:
    id: int
    task: int
    round: int
    author: str
    summary: str
    files: Manifest
    claims: list[int]
    state: State
    checks: str
    """What the checks found."""
    notes: str
    """From the lead to the owner."""
    comment: str
    """Why it came back."""
    request: int | None
    changed_at: datetime


def add(venture: Venture, task: Task, summary: str, files: Manifest, claims: Sequence[int]) -> Submission:
    """Inside `store.write()`."""
    number = venture.store.next_id("submissions")
    venture.store.insert(
        "submissions",
        id=number,
        task=task.id,
        round=task.round,
        author=task.agent,
        summary=summary,
        files=files,
        claims=list(claims),
        state="checks",
        changed_at=venture.now(),
    )
    return get(venture, number)


def get(venture: Venture, number: int) -> Submission:
    (row,) = venture.store.all("SELECT * FROM submissions WHERE id = ?", number)
    return Submission(**row)


def of_task(venture: Venture, task_id: int) -> list[Submission]:
    sql = "SELECT * FROM submissions WHERE task = ? ORDER BY id"
    return [Submission(**row) for row in venture.store.all(sql, task_id)]


def in_state(venture: Venture, *states: State) -> list[Submission]:
    sql = f"SELECT * FROM submissions WHERE state IN ({', '.join('?' * len(states))}) ORDER BY id"
    return [Submission(**row) for row in venture.store.all(sql, *states)]


def move(venture: Venture, submission: Submission, state: State, **columns: Any) -> Submission:
    venture.store.update("submissions", submission.id, state=state, changed_at=venture.now(), **columns)
    return get(venture, submission.id)


def read(venture: Venture, task: Task, path: str) -> bytes:
    """One file, as it was last handed in."""
    for submission in of_task(venture, task.id)[-1:]:
        if frozen := submission.files.get(safe_files.normal(path)):
            return Files(venture.folder.files).get(frozen["hash"])
    raise SolventError(f"No file {path[:200]!r} was handed in for task {task.id}.", "Show the task to list its files.")
