"""The words in which a dialect lists what a request may hold. Whatever is not listed is refused.

A rule takes a value and gives what is sent in its place. It notes in a `Tally` what the value costs beyond its bytes.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from solvent.models.gateway.connection import Refused

_UNBOUNDED = (
    "The gateway passes only what has a known highest cost: no hosted tools, background work, dearer tiers or stored "
    "conversations."
)
_INLINE = "Download the file, and send it in base64."
_IMAGE = re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")


@dataclass
class Tally:
    tokens: int = 0
    """For what the provider adds to the prompt, less the bytes of files."""
    images: int = 0
    documents: int = 0
    tool_references: int = 0
    """Each stands for a tool's whole definition."""
    may_shrink: bool = False
    """The provider may cut the prompt, so what it reports says nothing of the next one."""


Rule = Callable[[Any, str, Tally], Any]


def refusal(where: str, value: object = None, fix: str = _UNBOUNDED) -> Refused:
    named = where[-120:] if value is None else f"{where[-120:]} = {repr(value)[:60]}"
    return Refused(f"{named.lstrip('.')} is refused.", fix)


def data(value: Any, _where: str, _tally: Tally) -> Any:
    """Text to the model, or a setting with no price, whatever its shape."""
    return value


def dropped(_value: Any, _where: str, _tally: Tally) -> None:
    """Left out, since the reply is the same without it."""


def text(value: Any, where: str, _tally: Tally) -> str:
    if not isinstance(value, str):
        raise refusal(where, fix="It must be a string.")
    return value


def count(most: int = 10**9) -> Rule:
    def rule(value: Any, where: str, _tally: Tally) -> int:
        if type(value) is not int or not 1 <= value <= most:
            raise refusal(where, value, f"It must be a whole number from 1 to {most:,}.")
        return value

    return rule


def one_of(*allowed: object) -> Rule:
    def rule(value: Any, where: str, _tally: Tally) -> Any:
        if not any(type(value) is type(known) and value == known for known in allowed):
            raise refusal(where, value)
        return value

    return rule


flag = one_of(True, False)


def fields(plain: str = "", /, **rules: Rule) -> Rule:
    """An object with no other fields than these. Those named in `plain` are `data`. A null is an absent field."""
    known = {**dict.fromkeys(plain.split(), data), **rules}

    def rule(value: Any, where: str, tally: Tally) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise refusal(where, fix="It must be an object.")
        kept: dict[str, Any] = {}
        for name, item in value.items():
            if item is None:
                if name == "content":  # some servers insist on it
                    kept[name] = None
            elif name not in known:
                raise refusal(f"{where}.{name}")
            elif (sent := known[name](item, f"{where}.{name}", tally)) is not None:
                kept[name] = sent
        return kept

    return rule


def by_type(kinds: Mapping[str, Rule], default: str = "") -> Rule:
    def rule(value: Any, where: str, tally: Tally) -> Any:
        if not isinstance(value, dict):
            raise refusal(where, fix="It must be an object.")
        if not isinstance(kind := value.get("type") or default, str) or kind not in kinds:
            raise refusal(f"{where}.type", kind)
        return kinds[kind](value, where, tally)

    return rule


def each(item_rule: Rule) -> Rule:
    def rule(value: Any, where: str, tally: Tally) -> list[Any]:
        if not isinstance(value, list):
            raise refusal(where, fix="It must be a list.")
        items = (item_rule(item, f"{where}[{index}]", tally) for index, item in enumerate(value))
        return [item for item in items if item is not None]

    return rule


def text_or(other: Rule) -> Rule:
    return lambda value, where, tally: value if isinstance(value, str) else other(value, where, tally)


def adding(tokens: int, inner: Rule = data) -> Rule:
    """For what makes the provider put instructions of its own into the prompt."""

    def rule(value: Any, where: str, tally: Tally) -> Any:
        tally.tokens += tokens
        return inner(value, where, tally)

    return rule


def shrinking(inner: Rule) -> Rule:
    def rule(value: Any, where: str, tally: Tally) -> Any:
        tally.may_shrink = True
        return inner(value, where, tally)

    return rule


def image(value: Any, where: str, tally: Tally) -> Any:
    tally.images += 1
    tally.tokens -= len(text(value, where, tally))
    return value


def image_url(value: Any, where: str, tally: Tally) -> Any:
    """A provider that fetched an address would be a way round the proxy's rules."""
    if not _IMAGE.match(text(value, where, tally)):
        raise refusal(where, value, f"{_INLINE} It must be a data: URL of a PNG, JPEG, GIF or WebP image.")
    return image(value, where, tally)


def document(value: Any, where: str, tally: Tally) -> Any:
    if "://" in text(value, where, tally)[:12]:
        return elsewhere(value, where, tally)
    tally.documents += 1
    tally.tokens -= len(value)
    return value


def elsewhere(_value: Any, where: str, _tally: Tally) -> Any:
    raise refusal(where, fix=_INLINE)
