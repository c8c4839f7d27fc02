"""What the owner can see and do on the board, from the terminal or the control room."""

from collections.abc import Sequence
from dataclasses import dataclass

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Standing
from solvent.gate import news
from solvent.store.venture import Venture
from solvent.team import folders
from solvent.team.board import changes, tasks
from solvent.team.board.cancelled_work import Undone
from solvent.team.board.tasks import Task
from solvent.team.events import TaskReturned
from solvent.team.review import submissions
from solvent.team.review.submissions import Submission
from solvent.venture import life
from solvent.venture.task_board import OPEN

RECENT = 20
_NEVER = 2**62


@dataclass(frozen=True)
class Entry:
    """A task, with what it waits for."""

    task: Task
    stage: str | None
    """The state of its submission, while it is in review."""
    waits_for: list[int]

    def as_json(self) -> dict[str, object]:
        task = self.task
        return {
            "id": str(task.id),
            **_named(task, "title", "agent", "added_by", "state"),
            "stage": self.stage,
            "waits_for": [str(other) for other in self.waits_for],
            **_named(task, "attempts", "round"),
            "lease_expires_at": task.lease_until_at,
            "cost": money.exact_or_null(task.cost),
            **_named(task, "added_at", "changed_at"),
            "seq": task.changed_seq,
        }


@dataclass(frozen=True)
class Detail(Entry):
    rounds: list[Submission]
    returned_by: dict[int, str]
    """By round, who sent it back."""

    @property
    def standing(self) -> Standing:
        return "confirmed" if self.rounds and self.rounds[-1].state == "approved" else "reported"

    def as_json(self) -> dict[str, object]:
        task = self.task
        return super().as_json() | {
            **_named(task, "details", "files"),
            "check": task.check_command or None,
            "feedback": task.feedback or None,
            "result": task.result or None,
            "report": task.report,
            "standing": self.standing,
            "rounds": [
                _named(one, "round", "author", "state", "summary", "files", "checks", "notes", "comment")
                | {"request": one.request and str(one.request), "returned_by": self.returned_by.get(one.round)}
                for one in self.rounds
            ],
        }


def _named(record: object, *fields: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in fields}


def add(
    venture: Venture,
    title: str,
    agent: str | None = None,
    *,
    details: str = "",
    after: Sequence[int] = (),
    files: Sequence[str] = (),
    check: str = "",
) -> Task:
    """With no agent, it goes to the lead."""
    agent = venture.settings.lead if agent is None else agent
    # The owner gives paths from the venture's folder, and agents from the workspace.
    files = [path.removeprefix("./").removeprefix("workspace/") for path in files]
    if (now := life.current(venture)).phase == "ended":
        raise SolventError("The venture has ended, so nobody would do it.", now.after_ending)
    if venture.is_record:
        raise SolventError("This rehearsal is over, so nobody would do it.")
    folders.require_visible(venture, agent, files)
    with venture.store.write():
        news.hear_owner(venture)
        return changes.add(
            venture, title, agent, by=OWNER, details=details, after=after, files=files, check_command=check
        )


def cancel(venture: Venture, task_id: int, why: str = "") -> Undone:
    with venture.store.write():
        news.hear_owner(venture)
        return changes.cancel(venture, task_id, why, by=OWNER)


def listing(venture: Venture, *, everything: bool = False, before: int = _NEVER) -> list[Entry]:
    """The open tasks, then the last to end `before` that event. Each group is in order of number."""
    with venture.store.read():
        ended = tasks.last_ended(venture, _NEVER if everything else RECENT, before)
        ended.sort(key=lambda task: task.id)
        listed, stages = tasks.in_state(venture, *OPEN) + ended, submissions.stages(venture)
        return [Entry(task, stages.get(task.id), tasks.waits_for(venture, task)) for task in listed]


def detail(venture: Venture, task_id: int) -> Detail:
    with venture.store.read():
        task, rounds = tasks.get(venture, task_id), submissions.of_task(venture, task_id)
        stage = rounds[-1].state if rounds and task.state == "review" else None
        returned = [one.round for one in rounds if one.state == "returned"]
        events = venture.log.scan(kinds=[TaskReturned]) if returned else ()
        actors = (event.actor for event in events if TaskReturned.of(event).task == task.id)
        return Detail(task, stage, tasks.waits_for(venture, task), rounds, dict(zip(returned, actors, strict=False)))
