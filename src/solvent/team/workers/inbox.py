"""What an outside worker can do, over HTTP or MCP alike. All that it sends counts only as reported."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.memory.snapshots import Files, Frozen, Manifest
from solvent.sandbox import safe_files
from solvent.store.venture import Venture
from solvent.team.board import changes, task_text, tasks
from solvent.team.board.tasks import Task
from solvent.team.events import TaskProgress, TaskReleased
from solvent.team.review import checks, rounds
from solvent.team.settings import ReviewSettings
from solvent.team.workers import leases
from solvent.team.workers.messages import Claimed, Failure, Listed, Progress, Result, Standing, Waiting

MOST_LISTED = 100


@dataclass(frozen=True)
class Inbox:
    """One outside worker's tasks."""

    venture: Venture
    agent: str

    def __post_init__(self) -> None:
        if not self.venture.settings.agent(self.agent).external:
            fix = f"Set external = true under [agents.{self.agent}]."
            raise SolventError(f"{self.agent} is not an outside worker, so it has no inbox.", fix)

    def waiting(self) -> Waiting:
        return Waiting(tasks=[self._listed(task) for task in leases.ready(self.venture, self.agent, MOST_LISTED)])

    def claim(self) -> Claimed | None:
        if not (claimed := leases.claim(self.venture, self.agent)):
            return None
        task, lease = claimed
        own = [other for number in task.after if (other := tasks.get(self.venture, number)).agent == self.agent]
        earlier = {str(other.id): task_text.whole_result(self.venture, other) for other in own}
        held = {"lease": lease, "lease_expires_at": task.lease_until_at, "earlier_results": earlier}
        return Claimed.model_validate(dict(self._listed(task)) | held)

    def note(self, task_id: str, body: Progress) -> Standing:
        """Records progress, and renews the lease."""
        with self.venture.store.write():
            task = self._held(task_id, body)
            self._record_progress(task, body)
            return _standing(tasks.update(self.venture, task, lease_until_at=leases.next_expiry(self.venture)))

    def finish(self, task_id: str, body: Result) -> Standing:
        """A result that lacks the task's files is refused, and the lease stands."""
        venture = self.venture
        text = body.result if isinstance(body.result, str | None) else venture.store.encode(body.result)
        manifest = _freeze(venture, self._held(task_id, body), body.files or {})
        with venture.store.write():
            task, cost = self._held(task_id, body), None if body.cost is None else money.micros(body.cost)
            if task.round:  # One round of unknown cost leaves the whole unknown.
                cost = None if cost is None or task.cost is None else cost + task.cost
            tasks.update(venture, task, report=body.model_extra or {}, cost=cost)
            self._record_progress(task, body)
            submission = rounds.hand_in(venture, task, text or "", manifest)
            if not task.check_command:  # a command may take minutes, so a chore runs it
                rounds.admit(venture, submission, checks.run(venture, task, manifest, ()))
            return _standing(tasks.get(venture, task.id))

    def fail(self, task_id: str, body: Failure) -> Standing:
        with self.venture.store.write():
            task, why = self._held(task_id, body), "\n".join(filter(None, [body.reason, self._report(body)]))
            return _standing(leases.release(self.venture, task, TaskReleased, why, by=self.agent, retry=body.retry))

    def _held(self, task_id: str, body: Progress) -> Task:
        if not re.fullmatch(r"[0-9]{1,18}", task_id):
            raise leases.NoSuchTask("That is not a task's id.", "Use the id that the claim gave.")
        return leases.held(self.venture, self.agent, int(task_id), body.lease)

    def _report(self, body: Progress) -> str:
        return self.venture.store.encode(body.model_extra) if body.model_extra else ""

    def _record_progress(self, task: Task, body: Progress) -> None:
        if report := self._report(body):
            changes.record(self.venture, TaskProgress, task.id, self.agent, by=self.agent, body=report)

    def _listed(self, task: Task) -> Listed:
        return Listed(
            id=str(task.id),
            title=task.title,
            details=task.details,
            files=task.files,
            check=task.check_command or None,
            feedback=task.feedback or None,
            attempts=task.attempts,
            rules=self.venture.settings.table(ReviewSettings).research_rules,
        )


def _standing(task: Task) -> Standing:
    return Standing(id=str(task.id), state=task.state, lease_expires_at=task.lease_until_at)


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
