"""What the board and review add to shifts, briefs and chores."""

from datetime import timedelta

from solvent.gate import waker
from solvent.gate.features import AfterShift, BeforeShift, Chore, Feature, Guard, Mounts, Section
from solvent.store.venture import Venture
from solvent.team import actions, brief_sections, folders
from solvent.team.board import task_wakes
from solvent.team.events import TaskSubmitted
from solvent.team.review import publish_guard, rounds
from solvent.team.workers import leases
from solvent.venture.events import OwnerResumed


def _tend(venture: Venture) -> None:
    rounds.advance(venture)
    waker.forget_old_cut(venture)
    if len(venture.settings.agents) > 1:
        folders.copy_submitted(venture)


FEATURE = Feature(
    *actions.ACTIONS,
    Guard(publish_guard.guard),
    Section("Team", brief_sections.team, brief_sections.TEAM_SIZE),
    Section("Your tasks", brief_sections.own_tasks, brief_sections.TASKS_SIZE),
    Section("To review", brief_sections.to_review, brief_sections.REVIEW_SIZE),
    Chore("leases", timedelta(minutes=30), leases.expire),
    Chore("review", timedelta(hours=1), _tend, (TaskSubmitted, OwnerResumed)),
    BeforeShift(task_wakes.start_tasks),
    AfterShift(task_wakes.follow_up),
    Mounts(folders.mounts),
)
