"""Turns a conversation into pydantic-ai's messages, and a response into a reply that any later request can carry."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from itertools import count, groupby

from pydantic import TypeAdapter
from pydantic_ai.messages import (
    BinaryImage,
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_core import from_json

from solvent.core.settings.models import ModelSettings
from solvent.models.faults import Fault
from solvent.models.turns import Carried, Reply, Said, Stub, ToolCall, ToolResult, Turn

_RESPONSE = cache(lambda: TypeAdapter(ModelResponse))
"""Slow to make, and a first request does not need it."""
_UNSENT = {"usage", "timestamp", "request_timestamp", "duration"}


class Transcript:
    """A reply's `wire` is its author, a line break and the response. Other authors get only its text and calls."""

    def __init__(self, settings: ModelSettings) -> None:
        self._author = f"{settings.api} {settings.host} {settings.name}\n"
        self._sees = settings.sees
        self._marks_cache = settings.api == "anthropic"
        # Claude signs its thinking together with all that came before, and refuses it after any change.
        self._signs_prefix = self._marks_cache or "claude" in settings.name.lower()
        self._learnt = False
        self._message = lru_cache(maxsize=1024)(self._convert)
        self._settled: tuple[Sequence[Turn], list[ModelMessage]] = (), []
        """The last history up to its last reply, and those turns as messages. Most steps only add to it."""

    def messages(self, system: str, history: Sequence[Turn]) -> list[ModelMessage]:
        """A turn that has not changed gives the very same message, so that what is made from that can be kept too."""
        known, messages = self._settled if history[: len(self._settled[0])] == self._settled[0] else ((), [])
        end = next((at + 1 for at in reversed(range(len(history))) if isinstance(history[at], Reply)), 0)
        messages = [*messages, *self._messages(history[len(known) : end])]
        self._settled = history[:end], messages
        opening = [ModelRequest([SystemPromptPart(system)])] if system else []
        return [*opening, *messages, *self._messages(history[end:])]

    def _messages(self, history: Sequence[Turn]) -> Iterator[ModelMessage]:
        for is_reply, turns in groupby(history, key=lambda turn: isinstance(turn, Reply)):
            group = tuple(turns)
            yield from map(self._message, group if is_reply else [group])

    def reply(self, response: ModelResponse, history: Sequence[Turn], cut_off: bool) -> Reply:
        text = response.text or ""
        if cut_off or not (text.strip() or response.tool_calls):
            return Reply(text, (), cut_off, wire="")  # providers refuse reasoning that led to nothing
        taken = {call.id for turn in history if isinstance(turn, Reply) for call in turn.calls}
        calls = []
        response = replace(response, parts=[copy(part) for part in response.parts])
        for part in response.tool_calls:
            call_id = next(i for i in _ids(part.tool_call_id, len(history)) if i and i not in taken)
            taken.add(call_id)
            calls.append(call := ToolCall(call_id, part.tool_name, _as_written(part)))
            part.tool_call_id, part.tool_name, part.args = call_id, _name(call.name), _arguments(call)
        wire = _RESPONSE().dump_json(response, exclude=_UNSENT, exclude_none=True).decode()
        return Reply(text, tuple(calls), False, self._author + wire)

    def learn_from_refusal(self, fault: Fault, history: Sequence[Turn]) -> bool:
        """Whether thinking from before a cut would now go the other way: older models insist on having it back."""
        about_it = fault.kind == "rejected" and re.search("thinking|reasoning", fault.reason, re.IGNORECASE)
        if self._learnt or not (about_it and any(isinstance(turn, Carried) for turn in history)):
            return False
        self._signs_prefix, self._learnt = not self._signs_prefix, True
        self._message.cache_clear()
        self._settled = (), []
        return True

    def _convert(self, said: Reply | tuple[Said | ToolResult, ...]) -> ModelMessage:
        return self._decode(said) if isinstance(said, Reply) else ModelRequest(list(self._parts(said)))

    def _decode(self, reply: Reply) -> ModelResponse:
        if reply.wire.startswith(self._author) and not (self._signs_prefix and isinstance(reply, Carried)):
            return _RESPONSE().validate_json(reply.wire.removeprefix(self._author))
        calls = [ToolCallPart(_name(call.name), _arguments(call), call.id) for call in reply.calls]
        text = reply.text if reply.text.strip() else "" if calls else "(no reply)"
        return ModelResponse([TextPart(text), *calls] if text else calls)

    def _parts(self, turns: Sequence[Said | ToolResult]) -> Iterator[ModelRequestPart]:
        """Images follow the last result, since nothing may come between the results of one reply."""
        for result in (turn for turn in turns if isinstance(turn, ToolResult)):
            note = "\n(There is an image, which this model cannot see.)" if result.png and not self._sees else ""
            yield ToolReturnPart(_name(result.name), (result.text or "(no output)") + note, result.call_id)
        for turn in turns:
            if isinstance(turn, Said):
                yield UserPromptPart(turn.text)
            elif turn.png and self._sees:
                kind = "image/jpeg" if turn.png.startswith(b"\xff\xd8") else "image/png"
                yield UserPromptPart([BinaryImage(turn.png, media_type=kind)])
        if self._marks_cache and any(isinstance(turn, Stub) and turn.ends_a_cut for turn in turns):
            yield UserPromptPart([CachePoint()])


def is_object(arguments: str) -> bool:
    try:
        return isinstance(from_json(arguments, allow_inf_nan=False), dict)
    except ValueError:
        return False


def _as_written(part: ToolCallPart) -> str:
    return part.args if isinstance(part.args, str) and part.args else part.args_as_json_str()


def _ids(given: str, position: int) -> Iterator[str]:
    yield given
    yield from (f"call_{position}x{n}" for n in count())


def _name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64] or "_"


def _arguments(call: ToolCall) -> str:
    """Servers parse past calls again, and refuse the whole history over one that is malformed."""
    return call.arguments if is_object(call.arguments) else "{}"
