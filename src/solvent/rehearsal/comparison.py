"""Rehearsals side by side: a table with each figure's spread, and a plot of profit."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from html import escape
from itertools import cycle
from statistics import median

from solvent.rehearsal.results import Result
from solvent.room import charts

Compared = Mapping[str, Sequence[Result]]
"""By setting, a result for each seed."""
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_FIRST_DAY = date(2000, 1, 1)


def table(compared: Compared, show: Callable[[int], str]) -> list[str]:
    """Settings are numbered, since their own text can be long."""

    def amount(micros: float) -> str:
        return show(int(micros)).rpartition(" ")[0]

    figures: dict[str, tuple[Callable[[Result], float | None], Callable[[float], str]]] = {
        "Profit": (lambda result: result.profit, amount),
        "Model cost (real)": (lambda result: result.model_cost, amount),
        "Days run": (lambda result: result.days, _number),
        "Days to first contact": (lambda result: result.first_contact, _number),
        "Days to first sale": (lambda result: result.first_sale, _number),
        "Stalled shifts": (lambda result: result.stalled_shifts, _number),
        "Requests to the owner": (lambda result: result.requests, _number),
    }
    rows = [["", *(f"Setting {number}" for number, _ in enumerate(compared, 1))]]
    for title, (figure, shown) in figures.items():
        missing = "UNKNOWN" if title == "Profit" else "never"
        rows.append([title, *(_spread([figure(one) for one in runs], shown, missing) for runs in compared.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
    if len(compared) == 1:
        return lines[1:]
    return [*lines, "", *(f"Setting {number}: {setting}" for number, setting in enumerate(compared, 1))]


def _number(value: float) -> str:
    return f"{round(value, 1):g}"


def _spread(values: Sequence[float | None], shown: Callable[[float], str], missing: str) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return missing
    low, high = shown(min(known)), shown(max(known))
    text = low if low == high else f"{shown(median(known))} ({low} to {high})"
    return text if len(known) == len(values) else f"{text}; {missing} in {len(values) - len(known)}"


def plot(compared: Compared, currency: str) -> str:
    """An SVG document with a line for each run, and a colour for each setting."""
    colours = dict(zip(compared, cycle(_COLOURS), strict=False))
    curves = [(colours[setting], _points(result)) for setting, runs in compared.items() for result in runs]
    every = [point for _, points in curves for point in points]
    last = max((day for day, _ in every), default=_FIRST_DAY)
    axes = charts.axes(_FIRST_DAY, last, (amount for _, amount in every))
    grid = (
        f'<path d="M70 {50 + 3 * axes.y(level)}h600" stroke="{"#ddd" if level else "#777"}"/>'
        f'<text x="62" y="{54 + 3 * axes.y(level)}" text-anchor="end">{axes.label(level)}</text>'
        for level in axes.levels
    )
    lines = (
        f'<polyline points="{axes.line(points)}" transform="translate(70 50) scale(6 3)" fill="none" '
        f'stroke="{colour}" stroke-width="2" opacity="0.8" vector-effect="non-scaling-stroke"/>'
        for colour, points in curves
    )
    legend = (
        f'<text x="70" y="{400 + 20 * row}" fill="{colour}">\N{BLACK SQUARE} {escape(setting)}</text>'
        for row, (setting, colour) in enumerate(colours.items())
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 {400 + 20 * len(colours)}" '
            'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
            f'<text x="70" y="28" font-size="16">SIMULATED: profit so far, in {currency}, for each seed</text>',
            *grid,
            *lines,
            '<text x="70" y="372">Launch</text>',
            f'<text x="670" y="372" text-anchor="end">Day {(last - _FIRST_DAY).days}</text>',
            *legend,
            "</svg>\n",
        ]
    )


def _points(result: Result) -> list[tuple[date, int]]:
    days = enumerate(result.daily_profit)
    return [(_FIRST_DAY + timedelta(days=day), amount) for day, amount in days if amount is not None]
