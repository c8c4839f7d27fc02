"""Helpers for actions that send something out: finding its texts and types, and marking the account used."""

import mimetypes
from collections.abc import Iterator
from hashlib import sha256
from uuid import uuid4

from solvent.store.facts import Fact
from solvent.store.venture import Venture

_MARK = Fact[str]("publishing.mark", "")


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def is_prose(name: str) -> bool:
    return name.lower().endswith((".txt", ".md", ".markdown", ".rst", ".html", ".htm"))


def media_type(name: str) -> str:
    """A compressed file or a mail is plain bytes, and not what is inside it."""
    kind, encoding = mimetypes.guess_type(f"/{name}")
    return kind if kind and not encoding and not kind.startswith("message/") else "application/octet-stream"


def key_term(venture: Venture, title: str, secret: str) -> dict[str, str]:
    """For `Action.terms`, where the key decides the account. It tells two keys apart, and gives neither away."""
    key = venture.secrets.get(secret)
    return {title: f"fingerprint {sha256(key.encode()).hexdigest()[:8]}"} if key else {}


def mark(venture: Venture) -> str:
    """A tag for what the venture creates at a service, since the owner's key also reaches other things there."""
    with venture.store.write():
        if not (found := _MARK.get(venture)):
            _MARK.put(venture, found := f"solvent-{uuid4().hex[:12]}")
        return found
