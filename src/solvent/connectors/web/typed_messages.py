"""Text typed into the browser's message boxes. A URL that carries one counts as a write, however short it is."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from solvent.gate.action import Caller
from solvent.sandbox.proxy import prose
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_MOST = 100
_TYPED = Fact[list[Any]]("web.typed", [None, []])
"""For each agent: its latest shift, and the hashes of what it typed then."""


def _hash(text: str) -> str:
    return sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def _known(venture: Venture, caller: Caller) -> list[str]:
    shift, hashes = _TYPED.of(caller.agent).get(venture)
    return list(hashes) if shift == caller.shift else []


def remember(venture: Venture, caller: Caller, messages: Iterable[str]) -> None:
    known = _known(venture, caller)
    if new := [found for found in map(_hash, messages) if found not in known]:
        _TYPED.of(caller.agent).put(venture, [caller.shift, (known + new)[-_MOST:]])


def carried_by(venture: Venture, caller: Caller, url: str) -> list[str]:
    known = _known(venture, caller) if "?" in url else []
    return [value for value in prose.values(url) if value.strip() and _hash(value) in known] if known else []
