"""Takes a submission through its checks, the lead and the owner. If no lead answers in time, the owner gets it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from solvent.books import clock_gaps
from solvent.core import locks
from solvent.core.decoder import decode
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT, who
from solvent.core.settings.base import Policy
from solvent.core.text import clip, count, line
from solvent.core.validation import Args
from solvent.gate import alerts, features, gate
from solvent.gate.action import Call, Caller, LocalAction, Receipt
from solvent.gate.requests import Request
from solvent.gate.stop import Stopped, is_stopped
from solvent.memory import snapshots
from solvent.memory.snapshots import Manifest
from solvent.store.venture import Venture
from solvent.team.board import cancelled_work, changes, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskPassed, TaskReturned, TaskSubmitted
from solvent.team.review import checks, submissions
from solvent.team.review.submissions import Submission
from solvent.team.settings import ReviewSettings

FILES_ON_A_CARD = 20


@dataclass(frozen=True)
class Deliverable:
    """What the owner is asked to approve."""

    task: int
    submission: int
    title: str
    author: str
    round: int
    summary: str
    checks: str
    notes: str
    files: Manifest
    previous: Manifest
    """The files that the owner last saw for this task, or else those of the round before."""


def is_on(venture: Venture) -> bool:
    settings = venture.settings
    if (enabled := settings.table(ReviewSettings).enabled) is not None:
        return enabled
    return len(settings.staff) > 1 and settings.agents[settings.lead].lead


def reviewer(venture: Venture, author: str) -> str | None:
    """The lead, unless the work is its own or it has no means to answer."""
    settings = venture.settings
    lead = settings.lead
    able = lead in settings.staff and "act" in settings.agents[lead].tools
    return lead if able and lead != author and "task.pass" in features.offered(venture, lead) else None


def hand_in(venture: Venture, task: Task, summary: str, files: Manifest, claims: Sequence[int] = ()) -> Submission:
    """Puts the task in review. Call it inside `store.write()`, as also `admit`, `send_back` and `pass_on`."""
    task = changes.move(
        venture, task, "review", TaskSubmitted, by=task.agent, body=summary, round=task.round + 1, result=summary
    )
    return submissions.add(venture, task, summary, files, claims)


def admit(venture: Venture, submission: Submission, found: str) -> None:
    """Sends on a submission that has passed its checks. Where there is no review, the task is done."""
    task, author = tasks.get(venture, submission.task), submission.author
    if not is_on(venture):
        submissions.move(venture, submission, "accepted", checks=found)
        changes.close(venture, task, "done", submission.summary, by=author)
        return
    submission = submissions.move(venture, submission, "lead", checks=found)
    if lead := reviewer(venture, author):
        text, chain = f"{task.label} is ready for your review.", changes.chain_after(venture, task, author)
        changes.tell(venture, lead, text, by=author, wake=cancelled_work.TO_REVIEW, chain=chain)
    else:
        with suppress(SolventError):  # `advance` tries again, and tells the owner if it cannot
            _pass_unreviewed(venture, submission)


def send_back(venture: Venture, submission: Submission, comment: str, *, by: str) -> Task:
    task = tasks.get(venture, submission.task)
    submissions.move(venture, submission, "returned", comment=comment)
    feedback = f"From {who(by)}: {comment}"
    task = changes.move(venture, task, "backlog", TaskReturned, by=by, body=comment, feedback=feedback, attempts=0)
    if task.round >= venture.settings.table(ReviewSettings).max_rounds:
        reason = f"It was still not accepted after {count(task.round, 'round')}. {feedback}"
        return changes.close(venture, task, "failed", reason, by=SOLVENT if by == OWNER else by)
    if by != OWNER:  # the gate has already told the author of the owner's rejection
        text, chain = f"{task.label} came back. task.show says why.", changes.chain_after(venture, task, by)
        changes.tell(venture, task.agent, text, by=by, wake=cancelled_work.FEEDBACK, chain=chain)
    return task


def pass_on(venture: Venture, submission: Submission, notes: str, *, by: str) -> int:
    """Opens a request to the owner and gives its number. It is in the author's name, so the author gets the answer."""
    task = tasks.get(venture, submission.task)
    earlier = [other for other in submissions.of_task(venture, task.id) if other.id < submission.id]
    seen = [other for other in earlier if other.request] or earlier
    work = vars(submission) | {"submission": submission.id, "title": task.title, "notes": notes}
    work |= {"summary": clip(submission.summary, 4000), "previous": seen[-1].files if seen else {}}
    frozen = vars(decode(Deliverable, work))
    outcome = gate.perform(Deliver(), Call(venture, Caller(submission.author), Args(), frozen))
    if outcome.error or outcome.id is None:
        raise SolventError(f"{task.label} cannot go to the owner yet. {outcome.error}")
    submissions.move(venture, submission, "owner", notes=notes, request=outcome.id)
    changes.move(venture, task, "review", TaskPassed, by=by, body=notes)
    return outcome.id


def _pass_unreviewed(venture: Venture, submission: Submission) -> None:
    lead = reviewer(venture, submission.author)
    why = f"{lead} did not answer in time" if lead else "no other agent can review it"
    pass_on(venture, submission, submission.notes or f"Not reviewed: {why}.", by=SOLVENT)


def advance(venture: Venture) -> None:
    """Runs the checks on outside workers' files, and takes to the owner what no lead will."""
    waiting = submissions.in_state(venture, "checks", "lead")
    if not waiting or is_stopped(venture.folder):
        return
    with locks.waiting_for(venture.folder.lock("review")):
        for submission in waiting:
            with alerts.watching(venture, f"review:{submission.task}", f"The review of task {submission.task}"):
                (_check if submission.state == "checks" else _pass_if_overdue)(venture, submission)


def _check(venture: Venture, submission: Submission) -> None:
    try:
        found, passed = checks.run(venture, tasks.get(venture, submission.task), submission.files, ()), True
    except checks.CheckFailed as error:
        found, passed = str(error), False
    except Stopped:
        return
    with venture.store.write():
        if submissions.get(venture, submission.id).state != "checks":
            return
        if passed:
            admit(venture, submission, found)
        else:
            send_back(venture, submission, found, by=SOLVENT)


def _pass_if_overdue(venture: Venture, submission: Submission) -> None:
    patience = timedelta(hours=venture.settings.table(ReviewSettings).lead_hours)
    overdue = clock_gaps.deadline(venture, submission.changed_at + patience) <= venture.now()
    if overdue or not reviewer(venture, submission.author):
        with venture.store.write():
            if submissions.get(venture, submission.id).state == "lead":
                _pass_unreviewed(venture, submission)


class Deliver(LocalAction[Args]):
    name = "task.deliver"
    title = "A deliverable"
    summary = "Reviewed work, for the owner to approve. task.pass opens it."
    args = Args
    policy: Policy = "ask"
    always_asks = True

    def available(self, venture: Venture, agent: str) -> bool:
        return False

    def card(self, call: Call[Args]) -> str:
        shown = call.frozen_as(Deliverable)
        changes = snapshots.changes(shown.previous, shown.files)
        listed = [f"{change.kind}: {line(change.path)}" for change in changes[:FILES_ON_A_CARD]]
        more = [f"and {len(changes) - FILES_ON_A_CARD} more"] if len(changes) > FILES_ON_A_CARD else []
        parts = {
            "Checks": shown.checks,
            "Review": shown.notes,
            f"{shown.author} says": shown.summary,
            "Changes" if shown.previous else "Files": "\n".join(listed + more) or "none",
        }
        # Indented, so that no line of an author's text can pass for the checks or the review.
        lines = [f"{title}: {text}".replace("\n", "\n  ") for title, text in parts.items()]
        return "\n".join([f"Task {shown.task}, round {shown.round}: {shown.title}", *lines])

    def run(self, call: Call[Args]) -> Receipt:
        venture = call.venture
        submission = submissions.move(
            venture, submissions.get(venture, call.frozen_as(Deliverable).submission), "approved"
        )
        changes.close(venture, tasks.get(venture, submission.task), "done", submission.summary, by=OWNER)
        publish = " Its files can be published exactly as they were handed in." if submission.files else ""
        return Receipt(f"Task {submission.task} is done.{publish}", {"task": submission.task})

    def declined(self, venture: Venture, request: Request) -> None:
        submission = submissions.get(venture, decode(Deliverable, request.frozen).submission)
        if submission.state != "owner":
            return
        if request.state == "rejected":
            send_back(venture, submission, request.comment, by=OWNER)
        else:  # silence is no verdict on the work, so it will be put to the owner again
            submissions.move(venture, submission, "lead")
