"""Review: the checks, then the lead, then the owner. Whatever it waits for, a submission has a way on."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.core.settings.base import Policy
from solvent.core.text import clip, count, line
from solvent.core.validation import Args
from solvent.gate import alerts, features, gate
from solvent.gate.action import Call, Caller, LocalAction, Receipt
from solvent.gate.requests import Request
from solvent.gate.stop import Stopped, is_stopped
from solvent.memory import snapshots
from solvent.memory.snapshots import Manifest
from solvent.store import gaps
from solvent.store.venture import Venture
from solvent.team.board import changes, task_text, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskPassed, TaskReturned, TaskSubmitted
from solvent.team.review import checks, submissions
from solvent.team.review.submissions import Submission
from solvent.team.settings import ReviewSettings

FILES_ON_A_CARD = 20


def is_on(venture: Venture) -> bool:
    settings = venture.settings
    if settings.table(ReviewSettings).enabled is not None:
        return settings.table(ReviewSettings).enabled
    return len(settings.staff) > 1 and settings.agents[settings.lead].lead


def reviewer(venture: Venture, author: str) -> str | None:
    """The lead, unless the work is its own or it has no means to answer."""
    settings = venture.settings
    lead = settings.lead
    able = lead in settings.staff and "act" in settings.agents[lead].tools
    return lead if able and lead != author and "task.pass" in features.offered(venture, lead) else None


def hand_in(venture: Venture, task: Task, summary: str, files: Manifest, claims: Sequence[int] = ()) -> Submission:
    """Inside `store.write()`, as are `admit`, `send_back` and `pass_on`."""
    task = changes.move(
        venture, task, "review", TaskSubmitted, by=task.agent, body=summary, round=task.round + 1, result=summary
    )
    return submissions.add(venture, task, summary, files, claims)


def admit(venture: Venture, submission: Submission, found: str) -> None:
    """It has passed its checks."""
    task, author = tasks.get(venture, submission.task), submission.author
    if not is_on(venture):
        submissions.move(venture, submission, "accepted", checks=found)
        changes.close(venture, task, "done", submission.summary, by=author)
        return
    submission = submissions.move(venture, submission, "lead", checks=found)
    if lead := reviewer(venture, author):
        text, chain = f"{task.label} is ready for your review.", changes.chain_after(venture, task, author)
        changes.tell(venture, lead, text, by=author, wake="work to review", chain=chain)
    else:
        with suppress(SolventError):  # `advance` tries again, and tells the owner if it cannot
            _pass_unreviewed(venture, submission)


def send_back(venture: Venture, submission: Submission, comment: str, *, by: str) -> Task:
    task = tasks.get(venture, submission.task)
    submissions.move(venture, submission, "returned", comment=comment)
    feedback = f"From {task_text.who(by)}: {comment}"
    task = changes.move(venture, task, "backlog", TaskReturned, by=by, body=comment, feedback=feedback, attempts=0)
    if task.round >= venture.settings.table(ReviewSettings).max_rounds:
        reason = f"It was still not accepted after {count(task.round, 'round')}. {feedback}"
        return changes.close(venture, task, "failed", reason, by=SOLVENT if by == OWNER else by)
    if by != OWNER:  # whose rejection the gate has delivered
        text, chain = f"{task.label} came back. task.show says why.", changes.chain_after(venture, task, by)
        changes.tell(venture, task.agent, text, by=by, wake="feedback", chain=chain)
    return task


def pass_on(venture: Venture, submission: Submission, notes: str, *, by: str) -> int:
    """Gives the request. It is made in the author's name, so that the owner's answer goes straight to the author."""
    task = tasks.get(venture, submission.task)
    earlier = [other for other in submissions.of_task(venture, task.id) if other.id < submission.id]
    seen = [other for other in earlier if other.request] or earlier
    frozen = {
        "task": task.id,
        "submission": submission.id,
        "title": task.title,
        "author": submission.author,
        "round": submission.round,
        "summary": clip(submission.summary, 4000),
        "checks": submission.checks,
        "notes": notes,
        "files": submission.files,
        "previous": seen[-1].files if seen else {},
    }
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
                (_check if submission.state == "checks" else _chase)(venture, submission)


def _check(venture: Venture, submission: Submission) -> None:
    try:
        found, fit = checks.run(venture, tasks.get(venture, submission.task), submission.files, ()), True
    except checks.Unfit as error:
        found, fit = str(error), False
    except Stopped:
        return
    with venture.store.write():
        if submissions.get(venture, submission.id).state != "checks":
            return
        if fit:
            admit(venture, submission, found)
        else:
            send_back(venture, submission, found, by=SOLVENT)


def _chase(venture: Venture, submission: Submission) -> None:
    patience = timedelta(hours=venture.settings.table(ReviewSettings).lead_hours)
    if gaps.deadline(venture, submission.changed_at + patience) <= venture.now() or not reviewer(
        venture, submission.author
    ):
        with venture.store.write():
            if submissions.get(venture, submission.id).state == "lead":
                _pass_unreviewed(venture, submission)


class Deliver(LocalAction[Args]):
    name = "task.deliver"
    summary = "Reviewed work, for the owner to approve. task.pass opens it."
    args = Args
    policy: Policy = "ask"
    always_asks = True

    def available(self, venture: Venture, agent: str) -> bool:
        return False

    def card(self, call: Call[Args]) -> str:
        shown = call.frozen
        changes = snapshots.changes(shown["previous"], shown["files"])
        listed = [f"{change.kind}: {line(change.path)}" for change in changes[:FILES_ON_A_CARD]]
        more = [f"and {len(changes) - FILES_ON_A_CARD} more"] if len(changes) > FILES_ON_A_CARD else []
        parts = {
            "Checks": shown["checks"],
            "Review": shown["notes"],
            f"{shown['author']} says": shown["summary"],
            "Changes" if shown["previous"] else "Files": "\n".join(listed + more) or "none",
        }
        # Indented, so that no line of an author's text can pass for the checks or the review.
        lines = [f"{title}: {text}".replace("\n", "\n  ") for title, text in parts.items()]
        return "\n".join([f"Task {shown['task']}, round {shown['round']}: {shown['title']}", *lines])

    def run(self, call: Call[Args]) -> Receipt:
        venture = call.venture
        submission = submissions.move(venture, submissions.get(venture, call.frozen["submission"]), "approved")
        changes.close(venture, tasks.get(venture, submission.task), "done", submission.summary, by=OWNER)
        publish = " Its files can be published exactly as they were handed in." if submission.files else ""
        return Receipt(f"Task {submission.task} is done.{publish}", {"task": submission.task})

    def declined(self, venture: Venture, request: Request) -> None:
        submission = submissions.get(venture, request.frozen["submission"])
        if submission.state != "owner":
            return
        if request.state == "rejected":
            send_back(venture, submission, request.comment, by=OWNER)
        else:  # silence is no verdict on the work, so it will be put to the owner again
            submissions.move(venture, submission, "lead")
