"""The board's place in shifts and chores."""

from datetime import timedelta

from solvent.gate import wakes
from solvent.gate.features import Chore, Feature, Section
from solvent.store.venture import Venture
from solvent.team import actions, briefing, folders, leases, publishing, review, waking


def _tend(venture: Venture) -> None:
    review.advance(venture)
    waking.mind_stuck(venture)
    wakes.forget_old_cut(venture)
    if len(venture.settings.agents) > 1:
        folders.stock_shelf(venture)


FEATURE = Feature(
    actions=actions.ACTIONS,
    guard=publishing.guard,
    brief=(
        Section("Team", briefing.team, briefing.TEAM_SIZE),
        Section("Your tasks", briefing.own_tasks, briefing.TASKS_SIZE),
        Section("To review", briefing.to_review, briefing.REVIEW_SIZE),
    ),
    chores=(
        Chore("leases", timedelta(minutes=30), leases.expire),
        Chore("review", timedelta(hours=1), _tend, ("task.submitted", "owner.resumed")),
    ),
    before_shift=waking.start_tasks,
    after_shift=waking.follow_up,
    mounts=folders.mounts,
)
