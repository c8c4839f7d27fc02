"""The table of submissions: work that was handed in, with a frozen snapshot of its files and its stage in review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from solvent.core.errors import SolventError
from solvent.memory.snapshots import Files, Manifest
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.team.board import tasks
from solvent.team.board.tasks import Task

State = Literal["checks", "lead", "owner", "approved", "accepted", "returned", "withdrawn"]
"""The first three name what it waits for. `accepted` passed its checks in a team that has no review."""
_WAITING = "state IN ('checks', 'lead', 'owner')"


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
    number = venture.store.add(
        "submissions",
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
    return venture.store.rows(Submission, "SELECT * FROM submissions WHERE id = ?", number)[0]


def of_task(venture: Venture, task_id: int) -> list[Submission]:
    return venture.store.rows(Submission, "SELECT * FROM submissions WHERE task = ? ORDER BY id", task_id)


def in_state(venture: Venture, *states: State) -> list[Submission]:
    sql = f"SELECT * FROM submissions WHERE state IN ({', '.join('?' * len(states))}) ORDER BY id"
    return venture.store.rows(Submission, sql, *states)


def stages(venture: Venture) -> dict[int, str]:
    """By task, what its submission waits for."""
    return venture.store.pairs(int, str, f"SELECT task, state FROM submissions WHERE {_WAITING}")


def approved(venture: Venture) -> Iterator[Submission]:
    """The newest first, and one at a time: a manifest can be large."""
    sql = "SELECT id FROM submissions WHERE state = 'approved' ORDER BY id DESC"
    return (get(venture, number) for number in venture.store.column(int, sql))


def shared(venture: Venture) -> dict[str, int]:
    """By TASK-ROUND, those that agents can read: what waits for the lead, and what outside workers delivered."""
    staff = venture.settings.staff
    sql = (
        "SELECT task || '-' || round AS name, id FROM submissions WHERE state = 'lead' "
        f"OR (state IN ('approved', 'accepted') AND author NOT IN (''{', ?' * len(staff)}) "
        "AND CAST(files AS TEXT) <> '{}')"
    )
    return venture.store.pairs(str, int, sql, *staff)


def holds_file(venture: Venture, digest: str) -> bool:
    sql = "SELECT 1 FROM submissions WHERE CAST(files AS TEXT) LIKE ? LIMIT 1"
    return bool(venture.store.value(sql, f"%{digest}%"))


def move(venture: Venture, submission: Submission, state: State, **columns: object) -> Submission:
    venture.store.update("submissions", submission.id, state=state, changed_at=venture.now(), **columns)
    return get(venture, submission.id)


def withdraw(venture: Venture, task_id: int) -> list[int]:
    """Takes the task's work out of review, and gives the requests that it had opened."""
    sql = f"UPDATE submissions SET state = 'withdrawn' WHERE task = ? AND {_WAITING} RETURNING request"
    return [request for request in venture.store.column(int, sql, task_id) if request]


def read(venture: Venture, task_id: int, path: str, in_round: int | None = None) -> bytes:
    """One file, as it was handed in for a round, by default the last."""
    rounds = of_task(venture, tasks.get(venture, task_id).id)
    for submission in [one for one in rounds if in_round in (None, one.round)][-1:]:
        if frozen := submission.files.get(safe_files.normal(path)):
            return Files(venture.folder.files).get(frozen["hash"])
    raise SolventError(f"No file {path[:200]!r} was handed in for task {task_id}.", "Show the task to list its files.")
