"""A scripted model that speaks Chat Completions, Responses and Anthropic's Messages at `url + "/v1"`.

It is as strict as the strictest provider, so a history that it accepts is one that they all accept.
"""

import json
import re
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import astuple, replace
from itertools import pairwise, takewhile
from typing import Any, Literal

from solvent.models.usage import Usage
from solvent.rehearsal.services import stand_in_reader
from solvent.rehearsal.services.model_protocols import PROTOCOLS
from solvent.rehearsal.services.model_script import Call, Say, Seen, call, calls, cut_off, error, text
from solvent.rehearsal.services.server import Request, Response, Service

__all__ = ["Call", "ModelService", "Say", "Seen", "call", "calls", "cut_off", "error", "text"]

_BYTES_PER_TOKEN = 4
_OUTPUT_TOKENS = 20
"""Of an agent's reply. The reader's is a word or so, and is billed by its length."""


class ModelService(Service):
    """With `cache`, the turns that a request repeats are reported as cached. With `reasoning`, every reply has some.

    `project_tier` serves a request that names no tier. With `workspace`, the key is not tied to one. `dialect` adds one
    provider's own rules.

    The reader's requests go to `reader` and `read`, and never to `script`, `seen` or `count`.
    """

    def __init__(
        self,
        script: Callable[[Seen], Say],
        *,
        context_tokens: int | None = None,
        cache: bool = False,
        reasoning: bool = False,
        key: str | None = None,
        project_tier: str | None = None,
        workspace: str | None = None,
        dialect: Literal["claude", "deepseek", "mistral"] | None = None,
    ) -> None:
        super().__init__()
        self.script = script
        self.reader: Callable[[str, str], str | Say] = stand_in_reader.answer
        """Given the question's name and the text."""
        self.knows_examples = True
        """False leaves the questions' own examples to `reader` too."""
        self.read: deque[tuple[str, str]] = deque(maxlen=200)
        """What `reader` was given."""
        self.context_tokens = context_tokens
        self.cache = cache
        self.reasoning = reasoning
        self.key = key
        self.project_tier = project_tier
        self.workspace = workspace
        self.dialect = dialect
        self.count = 0
        self.seen: deque[Seen] = deque(maxlen=200)
        self.billed = Usage(0, 0, 0, 0)
        self._reasoning_by_call: dict[str, str] = {}
        self._lock = threading.Lock()

    def handle(self, request: Request) -> Response:
        if request.path in ("/v1/messages/count_tokens", "/v1/responses/input_tokens"):
            return Response.json({"input_tokens": len(request.body) // _BYTES_PER_TOKEN})
        protocol = PROTOCOLS.get(request.path)
        if protocol is None or request.method != "POST":
            return Response(404)
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return _failure(error(401, "Incorrect API key provided.", code="invalid_api_key"))
        if self.workspace and request.headers.get("anthropic-workspace-id") != self.workspace:
            return _failure(error(400, "This API key needs the anthropic-workspace-id header."))
        seen = protocol.read(request.json(), len(request.body))
        if objection := self._objection(seen):
            return _failure(objection)
        if asked := stand_in_reader.asked(seen):
            say, cached = self._reading(*asked), 0
        else:
            with self._lock:
                self.count += 1
                seen = replace(seen, number=self.count)
                cached = self._cached(seen) if self.cache else 0
                self.seen.append(seen)
            say = self.script(seen)
        if say.error is not None:
            return _failure(say)
        return protocol.write(self._issue(say, seen, cached), seen)

    def _reading(self, question: str, words: str) -> Say:
        if self.knows_examples and (right := stand_in_reader.answer_to_example(question, words)):
            return text(right)
        self.read.append((question, words))
        said = self.reader(question, words)
        return text(said) if isinstance(said, str) else said

    def _issue(self, say: Say, seen: Seen, cached: int) -> Say:
        """Fills in what the script left to the provider, and bills the reply."""
        cap = seen.max_output_tokens or _OUTPUT_TOKENS
        length = len(say.text) // _BYTES_PER_TOKEN + 1 if stand_in_reader.asked(seen) else _OUTPUT_TOKENS
        output = cap if say.cut_off else min(length, cap)
        usual = Usage(seen.size // _BYTES_PER_TOKEN - cached, cached, 0, output)
        say = replace(
            say,
            usage=usual if say.usage == "usual" else say.usage,
            model=say.model or seen.model,
            tier=say.tier or seen.raw.get("service_tier", self.project_tier),
            reasoning=f"thought {seen.number}" if self.reasoning and say.reasoning is None else say.reasoning,
            calls=tuple(
                replace(c, id=f"call_{seen.number}_{i}") if c.id is None else c for i, c in enumerate(say.calls)
            ),
        )
        bill = say.usage if isinstance(say.usage, Usage) else usual
        with self._lock:
            self.billed = Usage(*(a + b for a, b in zip(astuple(self.billed)[:5], astuple(bill)[:5], strict=True)))
            if say.reasoning is not None:
                self._reasoning_by_call.update({f"{seen.model} {c.id}": say.reasoning for c in say.calls})
        return say

    def _cached(self, seen: Seen) -> int:
        for earlier in reversed(self.seen):
            if earlier.system == seen.system and earlier.turns == seen.turns[: len(earlier.turns)]:
                return min(earlier.size, seen.size) // _BYTES_PER_TOKEN
        return 0

    def _objection(self, seen: Seen) -> Say | None:
        if self.context_tokens and seen.size // _BYTES_PER_TOKEN > self.context_tokens:
            message = f"This model's maximum context length is {self.context_tokens} tokens."
            return error(400, message, code="context_length_exceeded")
        problem = self._flaw(seen) or self._flaw_in_dialect(seen)
        return error(400, problem) if problem else None

    def _flaw_in_dialect(self, seen: Seen) -> str | None:
        turns = seen.turns
        if self.dialect == "deepseek" and any(t.role == "assistant" and t.reasoning is None for t in turns):
            return "In thinking mode, reasoning_content must be passed back."
        if self.dialect == "claude":
            pasts = {earlier.turns for earlier in self.seen}
            if any(turn.reasoning is not None and turns[:index] not in pasts for index, turn in enumerate(turns)):
                return "Invalid signature in thinking block: it is bound to a different conversation."
        if self.dialect == "mistral":
            if any(first.role != "assistant" and second.role == "user" for first, second in pairwise(turns)):
                return "Unexpected role 'user' after role 'tool'"
            if not all(re.fullmatch("[a-zA-Z0-9]{9}", c.id or "") for turn in turns for c in turn.calls):
                return "A tool call id must be letters and digits, with a length of 9."
        return None

    def _flaw(self, seen: Seen) -> str | None:
        ids = [c.id for turn in seen.turns for c in turn.calls]
        if not all(ids) or len(set(ids)) < len(ids):
            return "Each tool call needs an id of its own."
        for index, turn in enumerate(seen.turns):
            if turn.role != "assistant":
                continue
            results = takewhile(lambda t: t.role == "tool", seen.turns[index + 1 :])
            if {t.call_id for t in results} != {c.id for c in turn.calls}:
                return "Each tool call must be followed at once by its result."
            if not (turn.text.strip() or turn.calls):
                return "An assistant message must not be empty."
            for made in turn.calls:
                if not _is_object(made.arguments):
                    return "The arguments of a tool call must be a JSON object."
                if self.dialect == "claude" and turn.reasoning is None:
                    continue
                if self._reasoning_by_call.get(f"{seen.model} {made.id}", turn.reasoning) != turn.reasoning:
                    return "The reasoning that came with a tool call must be passed back unchanged."
        if sum(turn.role == "tool" for turn in seen.turns) != len(ids):
            return "Each tool result must follow its call."
        return None


def _is_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


def _failure(say: Say) -> Response:
    body: dict[str, Any] = {"type": "error", "error": say.error}
    return Response.json([body] if say.in_a_list else body, say.status, say.headers)
