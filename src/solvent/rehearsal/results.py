"""How one rehearsal went, read from its venture's own records."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from solvent.books import accounts, ledger, orders
from solvent.connectors.mail import messages
from solvent.core.money import exact_or_null
from solvent.evidence.events import StallEnded, StallSeen
from solvent.gate import batches, requests
from solvent.gate.events import AlertSent
from solvent.owner.books import summary
from solvent.rehearsal.stage import Stage
from solvent.store.venture import Venture
from solvent.venture import life, shifts


@dataclass(frozen=True)
class Result:
    folder: Path
    days: float
    phase: str
    capped: bool
    """Whether the cap on real money ended it early."""
    outage: str | None
    """Why the model failed, if that ended it early: waiting takes no real time, so it would not come back."""
    profit: int | None
    model_cost: int
    first_contact: float | None
    """Days from launch, as is `first_sale`. None if it never came."""
    first_sale: float | None
    sales: int
    shifts: int
    stalled_shifts: int
    requests: int
    decisions: int
    """The cards that the owner was asked to decide, with those still waiting at the end."""
    alerts: int
    """All that a channel would have been given, the morning briefs included."""
    daily_profit: list[int | None]
    """Cumulative."""

    def json(self) -> dict[str, Any]:
        amounts = {"profit": exact_or_null(self.profit), "model_cost": exact_or_null(self.model_cost)}
        daily = [exact_or_null(amount) for amount in self.daily_profit]
        return {**vars(self), **amounts, "daily_profit": daily, "folder": str(self.folder)}


def read(stage: Stage) -> Result:
    venture = stage.venture
    days = _days(venture, venture.now()) or 0
    report, sold = summary.report(venture, int(days) + 2), orders.every(venture)
    return Result(
        folder=venture.folder.root,
        days=days,
        phase=life.current(venture).phase,
        capped=stage.capped,
        outage=stage.outage,
        profit=report.figures.profit,
        model_cost=ledger.balances(venture)[accounts.MODELS],
        first_contact=_days(venture, messages.first_sent_at(venture)),
        first_sale=_days(venture, min((order.paid_at for order in sold), default=None)),
        sales=len(sold),
        shifts=sum(shifts.outcomes(venture).values()),
        stalled_shifts=_stalled_shifts(venture),
        requests=requests.count(venture),
        decisions=stage.decided + len(batches.cards(requests.pending(venture))),
        alerts=sum(1 for _ in venture.log.scan(kinds=[AlertSent])),
        daily_profit=[day.cumulative for day in report.days],
    )


def _days(venture: Venture, moment: datetime | None) -> float | None:
    launch = venture.launched_at
    return round((moment - launch) / timedelta(days=1), 1) if moment and launch else None


def _stalled_shifts(venture: Venture) -> int:
    """Those in the runs that were long enough to be called a stall."""
    total, counted = 0, dict[str, int]()
    for event in venture.log.scan(kinds=(StallSeen, StallEnded)):
        agent = StallEnded.of(event).agent
        so_far = stall.shifts if isinstance(stall := event.payload, StallSeen) else 0
        total += max(so_far - counted.get(agent, 0), 0)
        counted[agent] = so_far
    return total
