"""The review of its goal that a stalled agent is made to face, and the archiving of that goal."""

from solvent.core.text import count
from solvent.evidence.events import GoalArchived
from solvent.evidence.stalls import runs
from solvent.evidence.stalls.words import words
from solvent.gate import action_records, features, policy
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.venture import wakes

LARGEST_GOAL = 1_000_000


def section(venture: Venture, agent: str) -> str:
    if venture.settings.stalls.observe_only or not wakes.timing(venture, agent).stagnation:
        return ""
    run = runs.current(venture, agent)
    return "\n".join(
        [
            f"No progress in {count(run.shifts, 'shift')}, which cost {venture.show(runs.spent(venture, run))}. "
            f"Solvent's record of that work: {run.why}",
            _demand(venture, run),
            f"Still possible despite the blocker: {_possible(venture, run)}.",
            "Rewording notes and checking again are not progress. If nothing is worth doing, use the action wait: "
            "a reply, a payment or the owner wakes you at once.",
        ]
    )


def archive_goal(venture: Venture, agent: str, shift: int) -> str:
    """Moves GOALS.md into the agent's memory, and says where. Empty if there was nothing to move."""
    workspace, own = venture.folder.workspace, venture.settings.folder_of(agent)
    goal = safe_files.head(workspace, f"{own}GOALS.md", LARGEST_GOAL)
    if not goal or len(goal) == LARGEST_GOAL:
        return ""
    path = f"{own}memory/archived-goal-{venture.today()}-{shift}.md"
    safe_files.write(workspace, path, goal)
    safe_files.remove(workspace, f"{own}GOALS.md")
    venture.log.append(GoalArchived(agent=agent, path=path), shift=shift)
    return path


def _demand(venture: Venture, run: runs.Run) -> str:
    goals = f"{venture.settings.folder_of(run.agent)}GOALS.md"
    if run.archived is None:
        return f"Review your goal first: in {goals}, name the blocker and three things it does not block. Then do one."
    old, new = (_words_in(venture, path) for path in (run.archived, goals))
    different = "a materially different one: another buyer, offer or channel"
    if new and 2 * len(new & old) > len(new):
        return f"{goals} is much the same as the goal that was archived for going nowhere. Write {different}."
    if new:
        return "Your old goal was archived. Take the first real step towards the new one."
    return f"Your goal was archived{f' in {run.archived}' if run.archived else ''}. In {goals}, write {different}."


def _words_in(venture: Venture, path: str) -> set[bytes]:
    return words((safe_files.head(venture.folder.workspace, path, 8000) or b"").decode(errors="replace"))


def _possible(venture: Venture, run: runs.Run) -> str:
    """What the agent could do that it has not tried during the stall."""
    tried = action_records.names_tried(venture, run.agent, run.first_shift)
    untried = {
        name: policy.usual(venture, action)
        for name, action in features.offered(venture, run.agent).items()
        if action.common and name not in tried and name not in ("wait", "remind", "remind.cancel", "job.cancel")
    }
    free = [name for name, rule in untried.items() if rule in ("allow", "announce")]
    asking = [name for name, rule in untried.items() if rule == "ask"]
    options = ["build or improve the offer in the workspace; study other buyers and channels"]
    options += [f"use {', '.join(free[:12])}"] if free else []
    options += [f"prepare {', '.join(asking[:8])} for the owner to approve"] if asking else []
    return "; ".join(options)
