"""Outside workers hold tasks on leases, which expire by themselves. All that they send is only reported."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta
from hashlib import sha256

from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.core.text import clip, count, line
from solvent.gate.stop import is_stopped
from solvent.memory.snapshots import Files, Frozen, Manifest
from solvent.sandbox import safe_files
from solvent.store import gaps
from solvent.store.venture import Venture
from solvent.team.board import changes, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskClaimed, TaskEvent, TaskExpired, TaskProgress, TaskReleased
from solvent.team.review import checks, rounds
from solvent.team.settings import ReviewSettings
from solvent.venture import deadline, life


class NoSuchTask(SolventError):
    """Also for another agent's task, so that a worker learns nothing of it."""


class LeaseLost(SolventError):
    pass


def ready(venture: Venture, agent: str, most: int) -> list[Task]:
    """What could be claimed now, oldest first."""
    expire(venture)
    if is_stopped(venture.folder) or life.current(venture).phase in ("closing", "ended"):
        return []
    # The deadline holds even when `run` is down and has not closed the mission.
    return [] if deadline.has_passed(venture) else tasks.claimable(venture, agent, most)


def claim(venture: Venture, agent: str) -> tuple[Task, str] | None:
    """The task and its lease. The transaction excludes every other claim, from any thread or process."""
    with venture.store.write():
        for task in ready(venture, agent, 1):
            lease = secrets.token_hex(16)
            held = {"lease": _hash(lease), "lease_until_at": _lease_end(venture), "attempts": task.attempts + 1}
            return changes.move(venture, task, "in_progress", TaskClaimed, by=agent, body="", **held), lease
    return None


def note(venture: Venture, agent: str, task_id: int, lease: str, report: Mapping[str, object]) -> Task:
    """Records progress, and renews the lease."""
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        _record_progress(venture, task, report)
        return tasks.update(venture, task, lease_until_at=_lease_end(venture))


def finish(
    venture: Venture,
    agent: str,
    task_id: int,
    lease: str,
    *,
    result: str = "",
    report: Mapping[str, object] = {},
    files: Mapping[str, str] = {},
    cost: int | None = None,
) -> Task:
    """A result that lacks the task's files is refused, and the lease stands."""
    manifest = _freeze(venture, _held(venture, agent, task_id, lease), files)
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        if task.round:  # One round of unknown cost leaves the whole unknown.
            cost = None if cost is None or task.cost is None else cost + task.cost
        tasks.update(venture, task, report=dict(report), cost=cost)
        _record_progress(venture, task, report)
        submission = rounds.hand_in(venture, task, result, manifest)
        if not task.check_command:  # a command may take minutes, so a chore runs it
            rounds.admit(venture, submission, checks.run(venture, task, manifest, ()))
        return tasks.get(venture, task.id)


def fail(
    venture: Venture,
    agent: str,
    task_id: int,
    lease: str,
    reason: str,
    *,
    report: Mapping[str, object] = {},
    retry: bool,
) -> Task:
    with venture.store.write():
        task = _held(venture, agent, task_id, lease)
        said = "\n".join(filter(None, [reason, venture.store.encode(report) if report else ""]))
        return _release(venture, task, TaskReleased, said, by=agent, retry=retry)


def expire(venture: Venture) -> None:
    if tasks.past_their_lease(venture):
        with venture.store.write():
            for task in filter(lambda it: _has_run_out(venture, it), tasks.past_their_lease(venture)):
                _release(venture, task, TaskExpired, "Its lease ran out.", by=SOLVENT, retry=True)


def _has_run_out(venture: Venture, task: Task) -> bool:
    return task.lease_until_at is None or gaps.deadline(venture, task.lease_until_at) <= venture.now()


def _record_progress(venture: Venture, task: Task, report: Mapping[str, object]) -> None:
    if report:
        changes.record(venture, TaskProgress, task.id, task.agent, by=task.agent, body=venture.store.encode(report))


def _release(venture: Venture, task: Task, event: type[TaskEvent], why: str, *, by: str, retry: bool) -> Task:
    task = changes.move(venture, task, "backlog", event, by=by, body=why)
    if retry and task.attempts < venture.settings.table(ReviewSettings).max_attempts:
        return task
    return changes.close(venture, task, "failed", f"After {count(task.attempts, 'attempt')}: {clip(why, 4000)}", by=by)


def _held(venture: Venture, agent: str, task_id: int, lease: str) -> Task:
    task = tasks.find(venture, task_id)
    if task is None or task.agent != agent:
        raise NoSuchTask(f"You have no task {task_id}.")
    if task.state != "in_progress":
        raise LeaseLost(f"Task {task.id} is not on lease: its state is {task.state}.", "Claim another task.")
    if task.lease != _hash(lease):
        raise LeaseLost(f"That is not the current lease on task {task.id}.", "Claim another task.")
    if _has_run_out(venture, task):
        raise LeaseLost(f"The lease on task {task.id} has run out.", "Claim it again. An event renews a lease.")
    return task


def _freeze(venture: Venture, task: Task, files: Mapping[str, str]) -> Manifest:
    """Stores the files and gives their manifest. If any is refused, none is stored."""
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


def _lease_end(venture: Venture) -> datetime:
    return venture.now() + timedelta(minutes=venture.settings.table(ReviewSettings).lease_minutes)


def _hash(lease: str) -> str:
    return sha256(lease.encode(errors="replace")).hexdigest()
