"""What outside workers send and are sent. The HTTP API and the MCP server are both thin layers over this."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.settings.base import Amount
from solvent.core.text import clip
from solvent.core.validation import problems
from solvent.store.venture import Venture
from solvent.team.board import task_text, tasks
from solvent.team.board.tasks import Task
from solvent.team.settings import ReviewSettings
from solvent.team.workers import leases
from solvent.venture.task_board import State

LARGEST_BODY = 1_000_000
MOST_LISTED = 100
_PathText = Annotated[str, Field(max_length=1000)]


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=True)


class Progress(_Model):
    """Any other field is kept, as the worker's report."""

    model_config = ConfigDict(extra="allow")
    lease: str
    """From the claim."""

    @model_validator(mode="after")
    def _is_json(self) -> Self:
        try:
            json.dumps(dict(self), allow_nan=False, default=str)
        except ValueError:
            raise ValueError("A number is NaN, infinite or too long") from None
        return self


class Result(Progress):
    """Any other field is kept, as the worker's report."""

    result: Any = None
    """What was found or done: text, or any JSON."""
    files: Annotated[dict[_PathText, str], Field(max_length=200)] | None = None
    """Text by path. It must include the files that the task asks for."""
    cost: Amount | None = None
    """What this round of the work cost, in the venture's currency. Left out, it is UNKNOWN."""

    @model_validator(mode="before")
    @classmethod
    def _tolerant(cls, body: Any) -> Any:
        """Accepts a cost of "UNKNOWN". A list under `files` has no contents, so it is kept as part of the report."""
        if not isinstance(body, dict):
            return body
        if isinstance(body.get("cost"), str) and body["cost"].upper() == "UNKNOWN":
            body = {**body, "cost": None}
        return {**body, "files": None, "files_named": body["files"]} if isinstance(body.get("files"), list) else body


class Failure(Progress):
    """Any other field is kept, as the worker's report."""

    reason: str
    retry: bool = True
    """False ends the task now. Otherwise it can be claimed again until its attempts are used."""


class Listed(_Model):
    id: str
    title: str
    details: str
    files: list[str]
    """Paths that the result must include."""
    check: str | None
    """A command that must pass on the result's files."""
    feedback: str | None
    """Why the last result came back."""
    attempts: int
    rules: str
    """The venture's research rules, which bind the work."""


class Claimed(Listed):
    lease: str
    """Send it with every event, result or failure."""
    lease_expires_at: datetime
    """Each event moves this on."""
    earlier_results: dict[str, str]
    """By id, the results of this agent's tasks that this one waited for."""


class Waiting(_Model):
    tasks: list[Listed]
    """Up to 100 that can be claimed now, the next first."""


class Standing(_Model):
    id: str
    state: State
    lease_expires_at: datetime | None


M = TypeVar("M", bound=Progress)


def parse(model: type[M], body: bytes | str) -> M:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise SolventError(clip(" ".join(problems(error, model)), 1000)) from None


@dataclass(frozen=True)
class Inbox:
    """One outside worker's tasks."""

    venture: Venture
    agent: str

    def __post_init__(self) -> None:
        if not self.venture.settings.agent(self.agent).external:
            fix = f"Set external = true under [agents.{self.agent}]."
            raise SolventError(f"{self.agent} works its own shifts here, and has no inbox.", fix)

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
        return _standing(leases.note(self.venture, self.agent, _number(task_id), body.lease, body.model_extra or {}))

    def finish(self, task_id: str, body: Result) -> Standing:
        text = body.result if isinstance(body.result, str | None) else self.venture.store.encode(body.result)
        task = leases.finish(
            *(self.venture, self.agent, _number(task_id), body.lease),
            result=text or "",
            report=body.model_extra or {},
            files=body.files or {},
            cost=None if body.cost is None else money.micros(body.cost),
        )
        return _standing(task)

    def fail(self, task_id: str, body: Failure) -> Standing:
        task = leases.fail(
            *(self.venture, self.agent, _number(task_id), body.lease, body.reason),
            report=body.model_extra or {},
            retry=body.retry,
        )
        return _standing(task)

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


def _number(task_id: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", task_id):
        raise leases.NoSuchTask("That is not a task's id.", "Use the id that the claim gave.")
    return int(task_id)
