"""The geometry of charts. Positions are percentages from the top left, so one drawing fits every screen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from solvent.core import money

MOST_POINTS = 240


@dataclass(frozen=True)
class Axes:
    first: date
    last: date
    low: int
    levels: range
    """The amounts that have a grid line."""

    def x(self, day: date) -> float:
        return round(100 * (day - self.first).days / max((self.last - self.first).days, 1), 2)

    def y(self, amount: int) -> float:
        return round(100 * (self.levels[-1] - amount) / (self.levels[-1] - self.low), 2)

    def label(self, amount: int) -> str:
        """Short, since the margin is narrow."""
        step = money.units(self.levels.step)
        size, mark = (10**6, "M") if step >= 10**5 else (1000, "k") if step >= 1000 else (1, "")
        return f"{(money.units(amount) / size).normalize():,f}{mark if amount else ''}".replace("-", "\N{MINUS SIGN}")

    def line(self, points: Sequence[tuple[date, int]]) -> str:
        kept = [*points[:: len(points) // MOST_POINTS + 1], *points[-1:]]
        return " ".join(f"{self.x(day)},{self.y(amount)}" for day, amount in kept)


def axes(first: date, last: date, amounts: Iterable[int], lines: int = 4) -> Axes:
    """Always takes in 0, with a few grid lines at round amounts."""
    every = [0, *amounts]
    low, high = min(every), max(every)
    rough = max((high - low) / lines, 10_000)
    power = 10 ** int(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    return Axes(first, last, low, range(-(-low // step) * step, max(high, 0 if low else 1) + step, step))


@dataclass(frozen=True)
class Balance:
    axes: Axes
    past: Sequence[tuple[date, int]]
    ahead: Sequence[tuple[date, int]]
    """The runway: a straight line towards 0, cut short where it would squeeze the past."""
    sales: Sequence[date]
    empty_on: date | None


def balance(past: Sequence[tuple[date, int]], sales: Sequence[date], runway_days: int | None) -> Balance | None:
    if not past:
        return None
    first, (today, amount) = past[0][0], past[-1]
    ahead, empty_on = [], None
    if runway_days:
        so_far = (today - first).days
        drawn = runway_days if runway_days <= max(so_far, 31) else max(so_far // 3, 7)
        ahead = [(today, amount), (today + timedelta(drawn), amount - amount * drawn // runway_days)]
        empty_on = today + timedelta(drawn) if drawn == runway_days else None
    scale = axes(first, ahead[-1][0] if ahead else today, (amount for _, amount in past))
    return Balance(scale, past, ahead, [day for day in sales if first <= day <= today], empty_on)


@dataclass(frozen=True)
class Profit:
    axes: Axes
    cash: Sequence[tuple[date, int]]
    economic: Sequence[tuple[date, int]]
    """Empty when it is the same as `cash`."""
    daily_axes: Axes
    """Apart, since a day is soon too small to see beside the total."""
    daily: Sequence[tuple[date, int]]


def profit(days: Sequence[tuple[date, int | None, int | None, int | None]]) -> Profit | None:
    """From each day with its profit and the two running totals. Days that are UNKNOWN are not drawn."""
    daily, cash, economic = (
        [(day, amount) for day, *amounts in days if (amount := amounts[column]) is not None] for column in range(3)
    )
    if not daily:
        return None
    first, last = days[0][0] - timedelta(days=1), days[-1][0] + timedelta(days=1)
    totals = axes(first, last, (amount for _, amount in (*cash, *economic)))
    each = axes(first, last, (amount for _, amount in daily), lines=2)
    return Profit(totals, cash, economic if economic != cash else [], each, daily)
