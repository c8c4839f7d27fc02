"""The reader's share of each day's money, calls and tokens. Incoming texts may use only half of it."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from solvent.books import funds
from solvent.models.meter import Meter
from solvent.models.prices import tariff
from solvent.models.token_estimator import Size
from solvent.store.facts import Fact
from solvent.store.venture import Venture


class Amounts(NamedTuple):
    money: int = 0
    calls: int = 0
    tokens: int = 0


@dataclass(frozen=True)
class _Used:
    day: date = date.min
    money: int = 0
    calls: int = 0
    tokens: int = 0


_SHORT_TEXT = Size(at_most=1500, likely=500)
_USED = Fact[_Used]("reader_used", _Used())


def left(venture: Venture, model: str, *, outgoing: bool) -> Amounts:
    settings, percent = venture.settings.models[model], venture.settings.reader.share_percent
    limits = funds.daily_limit(venture, funds.position(venture).capital), settings.daily_calls, settings.daily_tokens

    def left_of(limit: int, incoming: int, leaving: int) -> int:
        share = limit * percent // 100
        return min(share - incoming - leaving, share if outgoing else share // 2 - incoming)

    return Amounts(*map(left_of, limits, _used(venture, False), _used(venture, True)))


def incoming_left(venture: Venture, model: str) -> float:
    """As a fraction, by whichever limit is nearest. The last of the money does not count, since no hold fits in it."""
    meter = Meter(venture, model, tariff(model, venture.settings.models[model]), _SHORT_TEXT)
    rest = left(venture, model, outgoing=False)
    pairs = zip(rest._replace(money=rest.money - meter.worst_cost()), _used(venture, False), strict=True)
    return min((max(free, 0) / (max(free, 0) + used) for free, used in pairs if used > 0), default=1)


def use(venture: Venture, day: date, amounts: Amounts, *, outgoing: bool) -> None:
    """Amounts below 0 give back what was held on that day."""
    with venture.store.write():
        if day == venture.today():
            _USED.of(outgoing).put(venture, _Used(day, *map(int.__add__, _used(venture, outgoing), amounts)))


def _used(venture: Venture, outgoing: bool) -> Amounts:
    used = _USED.of(outgoing).get(venture)
    return Amounts(used.money, used.calls, used.tokens) if used.day == venture.today() else Amounts()
