"""Text typed into the browser's message boxes. A URL that carries one counts as a write, however short it is."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from solvent.gate.action import Caller
from solvent.sandbox.proxy import prose
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_MOST = 100
_LEAST_WORDS = 3
"""A shorter text, such as a name, counts only as a field's whole value, since it could turn up in any address."""
_TYPED = Fact[list[Any]]("web.typed_texts", [None, []])
"""For each agent: its latest shift, and the length and hash of each text that it typed then."""


def _mark(text: str) -> tuple[int, str]:
    return len(text), sha256(text.encode(errors="replace")).hexdigest()[:16]


def _plain(text: str) -> str:
    """Without the escapes of JSON, and with single spaces."""
    return " ".join(re.sub(r"\\[nrt]", " ", text).replace("\\", "").split())


def _known(venture: Venture, caller: Caller) -> list[tuple[int, str]]:
    shift, marks = _TYPED.of(caller.agent).get(venture)
    return list(map(tuple, marks)) if shift == caller.shift else []


def remember(venture: Venture, caller: Caller, messages: Iterable[str]) -> None:
    known = _known(venture, caller)
    if new := [mark for text in map(_plain, messages) if text and (mark := _mark(text)) not in known]:
        _TYPED.of(caller.agent).put(venture, [caller.shift, (known + new)[-_MOST:]])


def carried_by(venture: Venture, caller: Caller, url: str) -> list[str]:
    """The values in the address that hold a typed text, however the page's script has wrapped it."""
    known = set(_known(venture, caller)) if "?" in url or "%" in url else set()
    return [value for value in prose.values(url) if _holds(_plain(value), known)] if known else []


def _holds(value: str, known: set[tuple[int, str]]) -> bool:
    starts = [found.start() for found in re.finditer(r"(?<!\w)\S", value)] if " " in value else []
    lengths = {length for length, _ in known}
    parts = (value[start : start + length] for length in lengths for start in starts)
    return _mark(value) in known or any(part.count(" ") >= _LEAST_WORDS - 1 and _mark(part) in known for part in parts)
