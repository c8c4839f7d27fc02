"""Reads a program's request, and says how large its prompt can be. No token is shorter than a byte."""

import json
import threading
import unicodedata
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from solvent.models.bodies import Json
from solvent.models.gateway.connection import Refused
from solvent.models.gateway.dialect import Dialect
from solvent.models.gateway.rules import Tally
from solvent.models.token_estimator import BYTES_A_TOKEN, LIKELY_IMAGE_TOKENS, REQUEST_FRAME, TURN_FRAME, Size
from solvent.models.usage import Usage

LARGEST_CONTEXT = 2_100_000
"""Tokens. No model reads more, so this bounds a document that its provider will not count."""
_MOST_VALUES = 400_000
"""So that a request cannot take many times its size in memory."""
_REMEMBERED = 256
_CACHE_MARK = b', "cache_control": {"type": "ephemeral"}'
_LABELS = ("metadata", "client_metadata")
"""They are no part of the prompt, and change at each step."""
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def parse(body: bytes) -> Json:
    if body.count(b",") + body.count(b"[") + body.count(b"{") > _MOST_VALUES:
        raise Refused(f"A request holds at most {_MOST_VALUES:,} commas and brackets.", status=413)
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refused(f"The request is not JSON: {error}.", "Send it uncompressed, in UTF-8.") from None
    if not isinstance(request, dict):
        raise Refused("The request must be a JSON object.")
    return request


def encode(value: Any) -> bytes:
    try:
        return _ENCODER.encode(value).encode(errors="replace")
    except (ValueError, RecursionError) as error:
        raise Refused(f"The request is not JSON: {error}.") from None


def _longest(written: bytes) -> int:
    """Some tokenizers first spell out ligatures and the like, which can make 33 bytes of 3."""
    if written.isascii():
        return len(written)
    text = written.decode()
    pieces = (text[at : at + 65_536] for at in range(0, len(text), 65_536))
    return max(len(written), sum(len(unicodedata.normalize("NFKC", piece).encode()) for piece in pieces))


@dataclass(frozen=True)
class _Part:
    """The settings and tools, or one turn."""

    so_far: bytes
    """A hash of it and of all that came before."""
    text: int
    images: int
    documents: int
    unhashed: int
    """Bytes that the hash leaves out, and that are therefore counted every time."""


class Prompt:
    """A request in which everything is known to be bounded."""

    def __init__(self, dialect: Dialect, given: Json, headers: Mapping[str, str] | None = None) -> None:
        self.dialect = dialect
        self.parts: list[_Part] = []
        self._hash = sha256(encode(dialect.headers(headers or {})))  # they can change what the model is shown
        field, tally = dialect.turns, Tally()
        self.request: Json = dialect.settings({**given, field: None}, "", tally)
        self.replies: int = self.request.get("n", 1)
        self.cap: int | None = min(filter(None, map(self.request.get, dialect.cap_fields)), default=None)
        self.may_shrink = tally.may_shrink
        unread = (*dialect.cap_fields, *_LABELS)
        self._add({name: value for name, value in self.request.items() if name not in unread}, tally, REQUEST_FRAME)
        if isinstance(turns := given.get(field), str):
            self.request[field] = turns
            self._add(turns, Tally(), TURN_FRAME)
            return
        if not isinstance(turns, list):
            raise Refused(f"The request needs a list of {field}.")
        self.request[field] = []
        for index, turn in enumerate(turns):
            if (kept := dialect.turn(turn, f"{field}[{index}]", tally := Tally())) is not None:
                self.request[field].append(kept)
                self._add(kept, tally, TURN_FRAME)

    @cached_property
    def _largest_tool(self) -> int:
        return max(_longest(encode(tool)) for tool in self.request.get("tools") or [""])

    def _add(self, value: Any, tally: Tally, frame: int) -> None:
        match value:  # one text is sent as a block while it has the cache's mark, and as a string later
            case {"content": [{"type": "text", "text": words} as block]} if "citations" not in block:
                value = {**value, "content": words}
        written = encode(value)
        self._hash.update(hashed := written.replace(_CACHE_MARK, b""))  # clients move it along at each step
        referenced = tally.tool_references and tally.tool_references * self._largest_tool
        text = frame + _longest(written) + tally.tokens + referenced
        self.parts.append(_Part(self._hash.digest(), text, tally.images, tally.documents, len(written) - len(hashed)))


class Sizes:
    """Follows a sandbox's conversations: the tokens reported for a prefix that was sent, plus the bytes added since."""

    def __init__(self) -> None:
        self._reported: OrderedDict[bytes, Usage] = OrderedDict()
        self._lock = threading.Lock()

    def reported(self, prompt: Prompt, usage: Usage) -> None:
        if prompt.may_shrink or prompt.replies > 1:
            return
        with self._lock:
            self._reported[prompt.parts[-1].so_far] = usage
            if len(self._reported) > _REMEMBERED:
                self._reported.popitem(last=False)

    def size(self, prompt: Prompt, count: Callable[[], int | None] = lambda: None) -> Size:
        """`count` asks the provider. That is done only for a new document, whose bytes say nothing of its tokens."""
        added: list[_Part] = []
        known = hidden = 0
        for part in reversed(prompt.parts):
            if usage := self._reported.get(part.so_far):
                # Reasoning can go back in a form shorter than the tokens that it stands for.
                known, hidden = usage.prompt, usage.output if added else 0
                break
            added.append(part)
        text, images = sum(part.text for part in added), sum(part.images for part in added)
        unhashed = sum(part.unhashed for part in prompt.parts)
        at_most = known + hidden + unhashed + text + images * prompt.dialect.image_tokens
        likely = known + text // BYTES_A_TOKEN + images * LIKELY_IMAGE_TOKENS
        if any(part.documents for part in added):
            counted = count()
            at_most += counted * 11 // 10 if counted else LARGEST_CONTEXT  # providers call their count an estimate
            likely = counted or likely
        return Size(at_most, likely)
