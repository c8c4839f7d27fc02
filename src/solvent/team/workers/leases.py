"""Outside workers hold tasks on leases, which expire by themselves."""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from solvent.books import clock_gaps
from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.core.text import clip, count
from solvent.gate.stop import is_stopped
from solvent.store.venture import Venture
from solvent.team.board import changes, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskClaimed, TaskEvent, TaskExpired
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
            terms = {"lease": _hash(lease), "lease_until_at": next_expiry(venture), "attempts": task.attempts + 1}
            return changes.move(venture, task, "in_progress", TaskClaimed, by=agent, body="", **terms), lease
    return None


def expire(venture: Venture) -> None:
    if tasks.past_their_lease(venture):
        with venture.store.write():
            for task in filter(lambda it: _has_run_out(venture, it), tasks.past_their_lease(venture)):
                release(venture, task, TaskExpired, "Its lease ran out.", by=SOLVENT, retry=True)


def _has_run_out(venture: Venture, task: Task) -> bool:
    return task.lease_until_at is None or clock_gaps.deadline(venture, task.lease_until_at) <= venture.now()


def release(venture: Venture, task: Task, event: type[TaskEvent], why: str, *, by: str, retry: bool) -> Task:
    """Puts the task back in the backlog, or fails it if it has no attempt left."""
    task = changes.move(venture, task, "backlog", event, by=by, body=why)
    if retry and task.attempts < venture.settings.table(ReviewSettings).max_attempts:
        return task
    return changes.close(venture, task, "failed", f"After {count(task.attempts, 'attempt')}: {clip(why, 4000)}", by=by)


def held(venture: Venture, agent: str, task_id: int, lease: str) -> Task:
    """The task, if this lease on it still stands."""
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


def next_expiry(venture: Venture) -> datetime:
    return venture.now() + timedelta(minutes=venture.settings.table(ReviewSettings).lease_minutes)


def _hash(lease: str) -> str:
    return sha256(lease.encode(errors="replace")).hexdigest()
