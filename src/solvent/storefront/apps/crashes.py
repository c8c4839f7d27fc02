"""Apps that end by themselves, or do not start."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from solvent.store.facts import Fact
from solvent.store.venture import Venture

TOO_MANY = 3
WITHIN = timedelta(hours=1)


@dataclass(frozen=True)
class Crashes:
    times: list[datetime] = field(default_factory=list)
    """The last few since it last went well."""
    is_down: bool = False
    """It has not started since."""


_CRASHES = Fact[Crashes]("app_crashes", Crashes())


def keeps_crashing(venture: Venture, name: str) -> bool:
    found = _CRASHES.of(name).get(venture)
    return len(found.times) >= TOO_MANY and (found.is_down or venture.now() - found.times[-1] < WITHIN)


def note(venture: Venture, name: str) -> int:
    """Gives how many there have now been in a row."""
    found, now = _CRASHES.of(name).get(venture), venture.now()
    earlier = found.times if found.is_down else [at for at in found.times if now - at < WITHIN]
    _CRASHES.of(name).put(venture, Crashes([*earlier[-TOO_MANY:], now], is_down=True))
    return len(earlier) + 1


def note_start(venture: Venture, name: str) -> None:
    if (found := _CRASHES.of(name).get(venture)).is_down:
        _CRASHES.of(name).put(venture, replace(found, is_down=False))


def forget(venture: Venture, name: str) -> None:
    _CRASHES.of(name).forget(venture)
