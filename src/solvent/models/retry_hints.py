"""How long a provider asks us to wait. Each says it in its own way, in a header or in the error."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_NUMBER = r"\d{1,15}(?:\.\d+)?"
_UNIT = r"ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?"
_LENGTH = rf"(?:{_NUMBER} ?(?:{_UNIT})(?![a-z]) ?)+"
_IN_WORDS = re.compile(rf"(?:retry|try again|wait|resets?)(?: (?:in|after|for|about))* ({_LENGTH})")
_RESET = re.compile(r"rate-?limit.*-reset")
_EPOCH_S, _EPOCH_MS = 1e9, 1e12
"""A number this large is a moment, and not a length of time."""


def wait_s(fields: Mapping[str, str], message: str, *, rate_limited: bool) -> float | None:
    """`fields` are the headers and the error's own fields, with names in lower case."""
    now = _moment(fields.get("date", "")) or datetime.now(UTC)  # the server's clock, since ours may differ
    asked = [_seconds(length, now) for length in _IN_WORDS.findall(message.lower())]
    for name, value in fields.items():
        if unit := re.fullmatch(r"(?:x-ms-)?retry[-_]?(?:after|delay)[-_]?(ms|s|seconds)?", name):
            asked.append(_seconds(value + (unit[1] or ""), now))
    known = [seconds for seconds in asked if seconds is not None]
    return max(known or (_resets(fields, now) if rate_limited else ()), default=None)


def _resets(fields: Mapping[str, str], now: datetime) -> Iterator[float]:
    """Every reply lists when each limit resets, so only a limit that is used up counts."""
    for name, value in fields.items():
        is_used_up = _RESET.search(name) and fields.get(name.replace("reset", "remaining"), "0") == "0"
        if is_used_up and (seconds := _seconds(value, now)) is not None:
            yield seconds


def _seconds(value: str, now: datetime) -> float | None:
    value = value.strip()
    if re.fullmatch(_NUMBER, value):
        number = float(value) / (1000 if float(value) > _EPOCH_MS else 1)
        return max(number - now.timestamp(), 0) if number > _EPOCH_S else number
    if re.fullmatch(_LENGTH, value):
        return sum(float(number) * _unit_s(unit) for number, unit in re.findall(rf"({_NUMBER}) ?([a-z]+)", value))
    moment = _moment(value)
    return max((moment - now).total_seconds(), 0) if moment else None


def _unit_s(unit: str) -> float:
    return 0.001 if unit.startswith(("ms", "milli")) else {"s": 1, "m": 60, "h": 3600}[unit[0]]


def _moment(value: str) -> datetime | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            moment = parse(value)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
