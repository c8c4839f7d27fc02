"""What a scripted model sees and says, in terms that no protocol owns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Literal, Self

from solvent.models.usage import Usage


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    id: str | None = None
    """None lets the service choose one."""

    @property
    def args(self) -> Any:
        return json.loads(self.arguments)


@dataclass(frozen=True)
class SeenTurn:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    reasoning: str | None = None
    images: int = 0


@dataclass(frozen=True)
class Seen:
    system: str
    tools: tuple[str, ...]
    turns: tuple[SeenTurn, ...]
    max_output_tokens: int | None
    model: str
    size: int
    """Of the request, in bytes."""
    raw: dict[str, Any] = field(repr=False)
    number: int = 0
    """Counts the calls that reached the script, from 1."""

    @property
    def brief(self) -> str:
        return next((turn.text for turn in self.turns if turn.role == "user"), "")

    @property
    def last(self) -> str:
        """All that came after the model last spoke."""
        latest = list(takewhile(lambda turn: turn.role != "assistant", reversed(self.turns)))
        return "\n".join(turn.text for turn in reversed(latest))

    @property
    def step(self) -> int:
        """How many times the model has spoken in this conversation."""
        return sum(turn.role == "assistant" for turn in self.turns)


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    reasoning: str | None = None
    usage: Usage | Literal["usual"] | None = "usual"
    """None reports none, though the call is billed as usual."""
    model: str | None = None
    error: dict[str, Any] | None = None
    in_a_list: bool = False
    """Gemini wraps its errors so."""
    ending: str | None = None
    """Chat's `finish_reason`, for a reply that was spoiled and has no message."""
    tier: str | None = None
    signature: str | None = None
    """Gemini's, on the first call."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)

    def but(self, **changes: Any) -> Self:
        """As in `text("Hello").but(usage=None)`."""
        return replace(self, **changes)


def text(words: str) -> Say:
    return Say(text=words)


def call(tool: str, /, **args: object) -> Say:
    return Say(calls=(Call(tool, json.dumps(args)),))


def calls(*several: Say | Call) -> Say:
    """Several calls in one reply. A bare `Call` can have malformed arguments or an id of your choice."""
    return Say(calls=tuple(c for one in several for c in (one.calls if isinstance(one, Say) else (one,))))


def cut_off(partial: Say | str = "") -> Say:
    """A reply that reached the output cap, as in `cut_off(call("write", path="a"))`."""
    return (text(partial) if isinstance(partial, str) else partial).but(cut_off=True)


def error(status: int, message: str, *, retry_after_s: float | None = None, **fields: object) -> Say:
    """`fields` go beside the message, as in `code="insufficient_quota"`."""
    headers = {} if retry_after_s is None else {"Retry-After": str(retry_after_s)}
    return Say(error={"message": message, **fields}, status=status, headers=headers)
