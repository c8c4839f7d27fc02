"""The events of a conversation: requests to a model, a model's outages, and the tools that its replies call."""

from collections.abc import Mapping
from typing import TypedDict

from solvent.core.decoder import Money
from solvent.core.events import Payload
from solvent.core.text import line


class Tokens(TypedDict):
    input: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int


class ModelEvent(Payload, kind="model.", topic="steps"): ...


class ModelStarted(ModelEvent, kind="model.started", says="Held {held} for a model call", level="detail"):
    id: int
    action: str
    held: Money
    request: int | None = None


class ModelSettled(ModelEvent):
    id: int
    action: str
    cost: Money
    estimated: bool


class ModelDone(ModelSettled, kind="model.done", says="{answered_by} answered: {used}, {cost}{notes}", level="detail"):
    """The body is the reply, as JSON."""

    model: str
    answered_by: str
    tokens: Tokens | None
    truncated: bool
    purpose: str

    def words(self, body: str, size: int) -> Mapping[str, str]:
        used = "no usage reported"
        if tokens := self.tokens:
            prompt = tokens["input"] + tokens["cache_read"] + tokens["cache_write"]
            used = f"{prompt:,} tokens in, {tokens['output']:,} out"
        notes = ", estimated" * self.estimated + ", truncated" * self.truncated
        return {"answered_by": line(self.answered_by, 60), "used": used, "notes": notes}


class ModelFailed(ModelSettled, kind="model.failed", problem=True):
    SAYS = "Model call failed, at a cost of {cost}: {body}"


class ModelWaiting(ModelEvent, kind="model.waiting", says="Waiting {seconds} s for model {model}", level="detail"):
    """The body is the fault. A long wait repeats this, which tells the watchdog that the shift is alive."""

    model: str
    seconds: int


class ModelDown(ModelEvent, kind="model.down", says="{body}", problem=True):
    model: str
    failures: int


class ModelUp(ModelEvent, kind="model.up", says="Model {model} is answering again"):
    model: str


class ToolEvent(Payload, kind="tool.", topic="steps", level="detail"):
    tool: str


class ToolStarted(ToolEvent, kind="tool.started", says="{tool} {body}"):
    """The body is the arguments, as the model wrote them."""


class ToolFinished(ToolEvent, kind="tool.finished", says="-> {body}"):
    ok: bool
    seconds: float
    png: str | None = None
    """The hash of a screenshot, which the log keeps in base64."""
