"""The six tools. Model output is data: it is validated here and handed to the sandbox or the gate."""

import json
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError

from solvent.core.errors import SolventError
from solvent.core.text import clip, nearest
from solvent.core.validation import Args, flat_schema, problems
from solvent.gate import gate
from solvent.gate.action import Caller
from solvent.models.events import ToolFinished
from solvent.models.turns import ToolCall, ToolSpec
from solvent.sandbox.box import Ran, Sandbox
from solvent.shift import abilities, trimming
from solvent.shift.recall import recall
from solvent.store.venture import Venture

LARGEST_RESULT = 20_000
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _object(value: object) -> object:
    try:
        return json.loads(value.strip() or "{}") if isinstance(value, str) else {} if value is None else value
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not valid JSON: {error}") from None


class Shell(Args):
    """Run bash in /workspace. Background jobs last until the shift ends."""

    command: Words
    timeout_s: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class Write(Args):
    """Create or replace a file."""

    path: Words
    content: str


class Edit(Args):
    """Replace text that occurs exactly once in a file."""

    path: Words
    old: str
    new: str


class Recall(Args):
    """Search your notes, handovers and skills."""

    query: Words


class Act(Args):
    """Do one of your actions. The action help, with args {"action": NAME}, describes one."""

    action: Words
    args: Annotated[dict[str, Any], BeforeValidator(_object)] = Field(default_factory=dict)


class Finish(Args):
    """End the shift with a handover to your next self."""

    summary: Words
    """What happened, not what you hoped"""
    next_action: Words
    """One concrete step that can be done at once"""
    obstacle: str | None = None
    tried: str | None = None
    sleep_minutes: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


TOOLS: dict[str, type[Args]] = {tool.__name__.lower(): tool for tool in (Shell, Write, Edit, Recall, Act, Finish)}


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True
    png: bytes | None = None


@cache
def specs(names: tuple[str, ...]) -> tuple[ToolSpec, ...]:
    return tuple(
        ToolSpec(name, tool.__doc__ or "", flat_schema(tool))
        for name, tool in TOOLS.items()
        if name in (*names, "finish")
    )


def parse(call: ToolCall, names: tuple[str, ...]) -> Args:
    if call.name not in (*names, "finish"):
        hint = 'Actions go through the tool "act".' if "." in call.name else nearest(call.name, (*names, "finish"))
        raise SolventError(f"You have no tool {call.name[:80]!r}.", hint)
    try:
        return TOOLS[call.name].model_validate_json(call.arguments or "{}")
    except ValidationError as error:
        raise SolventError(f"Bad arguments for {call.name}:", " ".join(problems(error, TOOLS[call.name]))) from None


@dataclass(frozen=True)
class Tools:
    venture: Venture
    caller: Caller
    sandbox: Sandbox
    seconds_left: Callable[[], float]

    def use(self, args: Args) -> Result:
        match args:
            case Shell():
                limits = self.venture.settings.sandbox
                timeout = min(args.timeout_s or limits.timeout_s, limits.max_timeout_s, max(self.seconds_left(), 1))
                return _shell_result(self.sandbox.run(args.command, timeout), timeout)
            case Write():
                self.sandbox.write(args.path, args.content)
                return Result(f"Wrote {args.path}.")
            case Edit():
                self.sandbox.edit(args.path, args.old, args.new)
                return Result(f"Edited {args.path}.")
            case Recall():
                return self._earlier(args.query) or Result(recall(self.venture, self.caller.agent, args.query))
            case Act(action="help"):
                name = next((value for value in args.args.values() if isinstance(value, str)), None)
                return Result(abilities.describe(self.venture, self.caller.agent, name))
            case Act():
                outcome = gate.propose(self.venture, self.caller, args.action, args.args)
                png = outcome.receipt.png if outcome.receipt else None
                return Result(clip(outcome.text, LARGEST_RESULT), outcome.state in ("done", "waiting"), png)
        raise ValueError(f"Not a tool to run: {args!r}")

    def _earlier(self, query: str) -> Result | None:
        """A result of this shift that was cut from the conversation."""
        log, seq = self.venture.log, trimming.asked_for(query)
        found = log.events(after=seq - 1, before=seq + 1, shift=self.caller.shift) if seq and self.caller.shift else []
        if not (found and isinstance(finished := found[0].payload, ToolFinished)):
            return None
        return Result(log.body(found[0].body), png=b64decode(log.body(finished.png)) if finished.png else None)


def _shell_result(ran: Ran, timeout: float) -> Result:
    endings = {
        None: f"exit code {ran.exit_code}" if ran.exit_code else "" if ran.output else "no output",
        "timeout": f"timed out after {timeout:.0f} s and was killed",
        "stopped": "killed: the work was stopped",
        "sandbox": "killed: the sandbox died, and background jobs with it",
    }
    ending = endings.get(ran.ended_by, f"killed: over the sandbox's {ran.ended_by} limit")
    text = f"{ran.output.rstrip()}\n[{ending}]".lstrip("\n") if ending else ran.output
    return Result(text, ran.ended_by is None and ran.exit_code == 0)
