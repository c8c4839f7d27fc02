"""Tasks that nobody will take up without the owner."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.core.clock import span
from solvent.gate.needs import Need, Needs, NoticeKind, Remedy
from solvent.owner.wording import InRoom
from solvent.store.venture import Venture
from solvent.team.board import tasks
from solvent.team.board.tasks import Task
from solvent.venture import deadline, life

UNCLAIMED = timedelta(hours=2)


def _stuck(venture: Venture) -> Iterator[Need]:
    settings, unfinished = venture.settings, tasks.in_state(venture, *tasks.UNFINISHED)
    if not unfinished or life.current(venture).phase != "live":
        return
    from solvent.team.board import task_wakes

    for agent in dict.fromkeys(task.agent for task in unfinished):
        own = [task for task in unfinished if task.agent == agent]
        if agent not in settings.agents:
            hand_on = Remedy("Hand it to another", f"task assign {own[0].id} AGENT", own[0].path)
            yield _need(f"{own[0].label} is for {agent}, who is not in solvent.toml.", agent, hand_on)
        elif agent not in settings.staff:
            yield from _worker_gone(venture, agent, own)
        elif left := [it for it in task_wakes.stranded(venture, agent) if venture.now() - it.changed_at >= UNCLAIMED]:
            wake = Remedy("Wake it", f"tell --to {agent} TEXT", "/conversation")
            yield _need(f"{left[0].label} is waiting, and nothing will wake {agent} for it.", agent, wake)


def _worker_gone(venture: Venture, agent: str, own: list[Task]) -> Iterator[Need]:
    now = venture.now()
    if deadline.is_research(venture) or any(
        task.lease_until_at and task.lease_until_at > now for task in own if task.state == "in_progress"
    ):
        return  # a mission watches its own workers
    lapsed = [task for task in own if task.state == "in_progress"]
    for task in (lapsed or [it for it in tasks.claimable(venture, agent, 1) if now - it.changed_at >= UNCLAIMED])[:1]:
        text = f"{task.label} has waited {span(now - task.changed_at)} for the outside worker {agent}."
        start = Remedy(f"Start {agent} with a token", f"token --worker {agent}")
        yield _need(text, agent, start, Remedy("Or cancel the task", f"task cancel {task.id}", task.path))


def _need(text: str, agent: str, *remedies: Remedy) -> Need:
    return Need("stuck_task", text, remedies, alert=f"task:{agent}")


FEATURE = (
    Needs(_stuck),
    NoticeKind(
        "review",
        lambda venture, notice: (
            (it := tasks.find(venture, int(notice.name))) is not None and it.state not in tasks.CLOSED
        ),
    ),
    InRoom("Board", "task"),
)
