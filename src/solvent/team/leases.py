"""Outside workers hold tasks on leases, which expire by themselves. All that they send is only reported."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.core.text import clip, count, line
from solvent.gate.stop import is_stopped
from solvent.memory.snapshots import Files, Frozen, Manifest
from solvent.research.missions import record
from solvent.sandbox import safe_files
from solvent.store import gaps
from solvent.store.venture import Venture
from solvent.team import board, checks, review
from solvent.team.board import Task
from solvent.team.settings import ReviewSettings
from solvent.venture import life


class NoSuchTask(SolventError):
    """Also for another agent's task, so that a worker learns nothing of it."""


class LeaseLost(SolventError):
    pass


def ready(venture: Venture, agent: str, most: int) -> list[Task]:
    """What could be claimed now, oldest first."""
    expire(venture)
    if is_stopped(venture.folder) or life.current(venture).phase in ("closing", "ended"):
        return []
    if (mission := record.current(venture)) and venture.now() >= mission.deadline_at:  # and `run` is down
        return []
    found: list[Task] = []
    sql = "SELECT * FROM tasks WHERE state = 'backlog' AND agent = ? AND id > ? ORDER BY id LIMIT ?"
    last = 0
    while len(found) < most and (page := [Task(**row) for row in venture.store.all(sql, agent, last, most)]):
        found += [task for task in page if not board.waits_for(venture, task)]
        last = page[-1].id
    return found[:most]


def claim(venture: Venture, agent: str) -> tuple[Task, str] | None:
    """The task and its lease. The transaction excludes every other claim, from any thread or process."""
    with venture.store.write():
        for task in ready(venture, agent, 1):
            lease = secrets.token_hex(16)
            held = {"lease": _hash(lease), "lease_until_at": _term(venture), "attempts": task.attempts + 1}
            return board.move(venture, task, "in_progress", "claimed", by=agent, body=None, **held), lease
    return None


def note(venture: Venture, agent: str, task_id: int, lease: str, report: Mapping[str, Any]) -> Task:
    """Records progress, and renews the lease."""
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        if report:
            board.record(venture, task.id, "progress", {"agent": agent}, by=agent, body=venture.store.encode(report))
        venture.store.update("tasks", task.id, lease_until_at=_term(venture))
        return board.get(venture, task.id)


def finish(
    venture: Venture,
    agent: str,
    task_id: int,
    lease: str,
    *,
    result: str = "",
    report: Mapping[str, Any] = {},
    files: Mapping[str, str] = {},
    cost: int | None = None,
) -> Task:
    """A result that lacks the task's files is refused, and the lease stands."""
    manifest = _freeze(venture, _held(venture, agent, task_id, lease), files)
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        if task.round:  # One round of unknown cost leaves the whole unknown.
            cost = None if cost is None or task.cost is None else cost + task.cost
        venture.store.update("tasks", task.id, report=dict(report), cost=cost)
        if report:
            board.record(venture, task.id, "progress", {"agent": agent}, by=agent, body=venture.store.encode(report))
        submission = review.hand_in(venture, task, result, manifest)
        if not task.check_command:  # which is left to a chore, since it may take minutes
            review.admit(venture, submission, checks.run(venture, task, manifest, ()))
        return board.get(venture, task.id)


def fail(
    venture: Venture, agent: str, task_id: int, lease: str, reason: str, *, report: Mapping[str, Any] = {}, retry: bool
) -> Task:
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        said = "\n".join(filter(None, [reason, venture.store.encode(report) if report else ""]))
        return _release(venture, task, "released", said, by=agent, retry=retry)


def expire(venture: Venture) -> None:
    sql = "SELECT id FROM tasks WHERE state = 'in_progress' AND lease_until_at <= ?"
    if venture.store.one(sql, venture.now()):
        with venture.store.write():
            for row in venture.store.all(sql, venture.now()):
                task = board.get(venture, row["id"])
                if task.lease_until_at and gaps.deadline(venture, task.lease_until_at) <= venture.now():
                    _release(venture, task, "expired", "Its lease ran out.", by=SOLVENT, retry=True)


def _release(venture: Venture, task: Task, event: str, why: str, *, by: str, retry: bool) -> Task:
    task = board.move(venture, task, "backlog", event, by=by, body=why)
    if retry and task.attempts < venture.settings.table(ReviewSettings).max_attempts:
        return task
    return board.close(venture, task, "failed", f"After {count(task.attempts, 'attempt')}: {clip(why, 4000)}", by=by)


def _held(venture: Venture, agent: str, task_id: int, lease: str) -> Task:
    row = venture.store.one("SELECT * FROM tasks WHERE id = ? AND agent = ?", task_id, agent)
    if row is None:
        raise NoSuchTask(f"You have no task {task_id}.")
    task = Task(**row)
    if task.state != "in_progress":
        raise LeaseLost(f"Task {task.id} is not on lease: its state is {task.state}.", "Claim another task.")
    if task.lease != _hash(lease):
        raise LeaseLost(f"That is not the current lease on task {task.id}.", "Claim another task.")
    if task.lease_until_at is None or gaps.deadline(venture, task.lease_until_at) <= venture.now():
        raise LeaseLost(f"The lease on task {task.id} has run out.", "Claim it again. An event renews a lease.")
    return task


def _freeze(venture: Venture, task: Task, files: Mapping[str, str]) -> Manifest:
    """Nothing is stored unless all of it can be."""
    contents = {safe_files.normal(path): venture.store.clean(text).encode() for path, text in files.items()}
    parents = {"/".join(parts[:n]) for parts in (path.split("/") for path in contents) for n in range(len(parts))}
    for path in contents:
        too_long = path.count("/") > safe_files.MAX_DEPTH or any(len(part.encode()) > 255 for part in path.split("/"))
        if path == "." or path in parents or too_long:
            raise SolventError(f"{line(path, 80)!r} cannot be a file's path.", "Give one such as report/notes.md.")
    if len(contents) < len(files):
        raise SolventError("Two of the files have the same path.")
    manifest = {
        path: Frozen(hash=sha256(data).hexdigest(), size=len(data), executable=False) for path, data in contents.items()
    }
    checks.require_files(task, manifest)
    for data in contents.values():
        Files(venture.folder.files).put(data)
    return manifest


def _term(venture: Venture) -> datetime:
    return venture.now() + timedelta(minutes=venture.settings.table(ReviewSettings).lease_minutes)


def _hash(lease: str) -> str:
    return sha256(lease.encode(errors="replace")).hexdigest()
