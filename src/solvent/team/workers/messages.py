"""What outside workers send and are sent."""

import json
from datetime import datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from solvent.core.errors import SolventError
from solvent.core.settings.base import Amount
from solvent.core.text import clip
from solvent.core.validation import problems
from solvent.venture.task_board import State

LARGEST_BODY = 1_000_000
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
