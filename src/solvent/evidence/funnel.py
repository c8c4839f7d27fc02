"""How far the venture has got towards profit. Each stage is counted from receipts, and never from an agent's word."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from solvent.books import orders, profit
from solvent.books.flags import captured
from solvent.core import money
from solvent.evidence import marks
from solvent.evidence.hooks import Visitors
from solvent.evidence.marks import Count, StageName
from solvent.gate import readiness
from solvent.store.venture import Venture
from solvent.venture import deadline

STAGES: dict[StageName, tuple[str, str]] = {
    "preparation": ("preparation", "a deployed site, a pushed repository or a live payment link"),
    "exposure": ("exposure", "a live site, a public repository or a post on another site"),
    "visitors": ("visitors", "a person who opens one of your sites"),
    "contact": ("buyer contact", "mail sent to a possible buyer"),
    "signal": ("buyer signal", "a reply from a person"),
    "proposal": ("proposal", "a priced offer mailed to someone who wrote"),
    "order": ("order", "a live payment"),
    "profit": ("profit", "sales above all costs"),
}
"""In order, each with its title and the receipt that it needs."""


@dataclass(frozen=True)
class Stage:
    name: StageName
    title: str
    needs: str
    count: int | None
    """People or places with a receipt that needs no judgement, or that was confirmed. None is UNKNOWN."""
    reported: int
    """Those that wait for the owner or a payment to confirm them."""

    @property
    def shown(self) -> str:
        if self.count is None:
            return "UNKNOWN"
        if self.name == "profit":
            return "yes" if self.count else "no"
        return f"{self.count}{f' (+{self.reported} reported)' if self.reported else ''}"


@dataclass(frozen=True)
class Funnel:
    stages: tuple[Stage, ...]
    profit: int | None

    def __getitem__(self, name: StageName) -> Stage:
        return next(stage for stage in self.stages if stage.name == name)

    @property
    def summary(self) -> str:
        return ", ".join(f"{stage.title} {stage.shown}" for stage in self.stages if stage.name != "profit")

    @property
    def next_empty(self) -> Stage | None:
        """The stage after the furthest one reached. Buyers may skip stages, and nobody need go back to fill them."""
        reached = [place for place, stage in enumerate(self.stages, 1) if stage.count or stage.reported]
        return next(iter(self.stages[max(reached, default=0) :]), None)


def current_funnel(venture: Venture) -> Funnel:
    """Outside `store.read()`, since it first takes in any new receipts."""
    marks.catch_up(venture)
    with venture.store.read():
        return read(venture)


def read(venture: Venture) -> Funnel:
    """As of the last `marks.catch_up`."""
    return as_of(venture, venture.now() + timedelta(days=1), profit.so_far(venture).profit)


def as_of(venture: Venture, moment: datetime, earned: int | None) -> Funnel:
    """`earned` is the profit at that moment. While it is UNKNOWN, so are the orders."""
    marked = marks.counts(venture, moment)
    booked: dict[str, int | None] = {
        "order": None if earned is None else orders.count_sales(venture, moment),
        "profit": None if earned is None else int(earned > 0),
    }
    if counters := venture.parts(Visitors):
        booked["visitors"] = sum(counter.run(venture, moment) for counter in counters)
    stages = []
    for name, (title, needs) in STAGES.items():
        if name == "visitors" and not counters:
            continue
        count = marked.get(name, Count(name, 0, 0))
        stages.append(Stage(name, title, needs, booked.get(name, count.sure), count.reported))
    return Funnel(tuple(stages), earned)


def for_brief(venture: Venture, _agent: str) -> str:
    if deadline.is_research(venture):
        return ""
    now, reached = read(venture), captured(venture)
    lines = [f"{now.summary}."]
    if any(stage.reported for stage in now.stages):
        lines.append("Reported: not yet confirmed by the owner or a payment.")
    if empty := now.next_empty:
        lines.append(f"Next empty stage: {empty.title} ({empty.needs}).")
    flags = [
        f"{flag.normalize():f}{' reached' if money.micros(flag) in reached else ''}"
        for flag in venture.settings.books.flags
    ]
    if flags:
        lines.append(f"Profit flags: {', '.join(flags)}.")
    is_pressed = venture.settings.stalls.urgency and not readiness.bars_to_a_sale(venture)
    if is_pressed and (now.profit is None or now.profit <= 0):
        lines.append(
            f"DEFCON 1: {'profit is UNKNOWN' if now.profit is None else 'no profit yet'}. Checking and note-taking "
            "are not enough: work toward a buyer. Every rule still holds, and one bad day forces no pivot."
        )
    return "\n".join(lines)
