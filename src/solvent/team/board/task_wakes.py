"""Keeps tasks moving from shift to shift, a bounded number of times, and says when one is stuck."""

from solvent.core.events import OWNER, SOLVENT
from solvent.core.text import count
from solvent.gate import alerts, requests, waker
from solvent.store.venture import Venture
from solvent.team.board import cancelled_work, changes, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskStarted
from solvent.team.review import rounds
from solvent.team.settings import ReviewSettings
from solvent.venture import shifts, wakes
from solvent.venture.shifts import Shift


def _has_no_schedule(venture: Venture, agent: str) -> bool:
    return venture.settings.agents[agent].schedule == "events"


def start_tasks(venture: Venture, shift: Shift) -> None:
    if not shift.closing and tasks.claimable(venture, shift.agent, 1):
        with venture.store.write():
            for task in tasks.workable(venture, shift.agent):
                if task.state == "backlog":
                    changes.move(venture, task, "in_progress", TaskStarted, by=SOLVENT)


def follow_up(venture: Venture, shift: Shift) -> None:
    """Wakes an agent with no schedule again for a task that it left unfinished, and moves reviews on."""
    if shift.outcome in ("finished", "limit", "no_work", "looping") and not shift.closing:
        with venture.store.write():
            _count_attempt(venture, shift)
            # A shift that no agent set off starts a new chain, which takes up what the last one left.
            for agent in venture.settings.staff if shift.chain == 0 else ():
                if stranded(venture, agent):
                    waker.wake(venture, agent, cancelled_work.OFFERED, by=shift.agent)
    rounds.advance(venture)


def _left(venture: Venture, agent: str) -> list[Task]:
    """The tasks that the agent could work on now, and has attempts left for."""
    most, woken_only = venture.settings.table(ReviewSettings).max_attempts, _has_no_schedule(venture, agent)
    left = [task for task in tasks.workable(venture, agent) if task.attempts < most or not woken_only]
    return [] if left and _waits_for_others(venture, agent) else left


def stranded(venture: Venture, agent: str) -> list[Task]:
    """Tasks for which nothing will wake it: the wake was refused, or its shift was stopped or failed."""
    if not _has_no_schedule(venture, agent) or shifts.open_of(venture, agent):
        return []
    timing = wakes.timing(venture, agent)
    probing = [it.outcome for it in shifts.ended(venture, agent, 1)] == ["model_down"]
    return [] if timing.woken or timing.sleeps_until_at or timing.limited_until_at or probing else _left(venture, agent)


def _count_attempt(venture: Venture, shift: Shift) -> None:
    agent = shift.agent
    most, woken_only = venture.settings.table(ReviewSettings).max_attempts, _has_no_schedule(venture, agent)
    if not (left := _left(venture, agent)):
        return
    task, timing = left[0], wakes.timing(venture, agent)
    if timing.limited_until_at and not shift.steps:  # With no money left for a first step, it was no attempt.
        if woken_only:
            _wake_again(venture, shift, lengthens=False)
        return
    tasks.update(venture, task, attempts=task.attempts + 1)
    if not woken_only:
        return
    if task.attempts + 1 == most:
        text = f"{task.label} is unfinished after {count(most, 'shift')}, and {agent} will not be woken for it again."
        if task.added_by == OWNER or changes.asker(venture, task) == agent:
            alerts.send(venture, "task", text)
        else:
            changes.tell(venture, changes.asker(venture, task), text, by=agent, wake=cancelled_work.STUCK)
    if (task.attempts + 1 < most or left[1:]) and not timing.sleeps_until_at:
        _wake_again(venture, shift, lengthens=not changes.is_queued_work(task))


def _wake_again(venture: Venture, shift: Shift, *, lengthens: bool) -> None:
    """Keeps the shift's chain. Otherwise agents that take two shifts over each task could wake each other for ever."""
    if not wakes.timing(venture, shift.agent).woken:
        waker.wake(venture, shift.agent, cancelled_work.UNFINISHED, by=SOLVENT, chain=max(shift.chain + lengthens, 1))


def _waits_for_others(venture: Venture, agent: str) -> bool:
    """Whether it waits for a task that it handed out, or for a request other than a review. The answer wakes it."""
    handed_out = any(task.agent != agent for task in tasks.concerning(venture, agent))
    asked = (request for request in requests.pending(venture) if request.action != rounds.Deliver.name)
    return handed_out or any(request.agent == agent for request in asked)
