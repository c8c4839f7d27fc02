"""One local day, gathered from the log and the books. A day that was missed is gathered the same way, later."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from solvent.books import ledger, profit, sales_source
from solvent.books.events import FlagCaptured, Funded, OrderDelivered, OrderPlaced, OrderRefunded
from solvent.books.profit import Profit
from solvent.core.clock import start_of
from solvent.core.events import OWNER, ByOwner, Event
from solvent.evidence import funnel
from solvent.evidence.claims import register
from solvent.evidence.claims.register import Claim
from solvent.evidence.funnel import Funnel
from solvent.evidence.hooks import JournalLine, Trigger, is_of, kind_of
from solvent.evidence.journal import closed_days
from solvent.evidence.journal.closed_days import Figures
from solvent.gate import alerts, requests
from solvent.gate.alerts import Notice
from solvent.gate.requests import Request
from solvent.models.events import ToolFinished
from solvent.store.log import Log, to_event
from solvent.store.venture import Venture
from solvent.venture.events import Ended, Launched, OwnerStopped, Paused

_TITLES = {"Sales": "gross_sales", "Refunds": "refunds", "Fees": "fees", "Costs": "expenses", "Profit": "profit"}
_LINES = (
    JournalLine(
        OrderPlaced,
        "Orders paid",
        20,
        group=lambda event: "Order paid" if OrderPlaced.of(event).live else "Test payment, which is no money",
        only=lambda event: OrderPlaced.of(event).live,
    ),
    JournalLine(OrderDelivered, "Orders delivered", 50, listed=True),
    JournalLine(OrderRefunded, "Orders refunded", 60, listed=True),
    JournalLine(FlagCaptured, "Profit flags captured", 90, listed=True),
    JournalLine(Paused, "Pauses", 100),
    JournalLine(OwnerStopped, "Stops", 110),
    JournalLine(Ended, "Endings", 120),
)


@dataclass(frozen=True)
class Day:
    date: date
    over: bool
    after_seq: int
    last_seq: int
    head: str
    log: Log
    interventions: list[Event]
    today: Profit
    so_far: Profit
    money: Figures
    corrections: list[list[str]]
    """When each was made, and what it changed."""
    why_sales_unknown: str | None
    funnel: Funnel
    claims: list[Claim]
    waiting: list[Request]
    """Requests that were still open when the day ended."""
    old_notices: list[Notice]
    """Raised on an earlier day, and still up."""

    def events(self, *on: Trigger) -> list[Event]:
        """The day's events of these kinds, in order."""
        found = self.log.events(after=self.after_seq, before=self.last_seq + 1, kinds=[*map(kind_of, on)])
        return [event for event in found if any(is_of(event, trigger) for trigger in on)]


def lines(venture: Venture) -> list[JournalLine]:
    return sorted([*_LINES, *venture.parts(JournalLine)], key=lambda line: line.place)


def gather(venture: Venture, day: date) -> Day:
    """Inside `store.read()`, so that the parts agree."""
    start, end = start_of(day, venture.zone), start_of(day + timedelta(days=1), venture.zone)
    after, last = venture.log.seq_at(start), venture.log.seq_at(end)
    unknown = sales_source.why_sales_unknown(venture)
    today, so_far = _profits(venture, day, known=unknown is None)
    kept = closed_days.get(venture, day)
    return Day(
        date=day,
        over=end <= venture.now(),
        after_seq=after,
        last_seq=last,
        head=venture.store.value("SELECT hash FROM events WHERE seq = ?", last) or "",
        log=venture.log,
        interventions=_interventions(venture, after, last),
        today=today,
        so_far=so_far,
        money=(kept and kept.money) or _shown(venture, today, so_far),
        corrections=(kept and kept.corrections) or [],
        why_sales_unknown=unknown,
        funnel=funnel.as_of(venture, end, so_far.profit),
        claims=register.between(venture, start, end),
        waiting=requests.waiting_at(venture, end),
        old_notices=[notice for notice in alerts.notices(venture) if notice.since_at < start],
    )


def money_of(venture: Venture, day: date) -> Figures:
    """As the books have it now."""
    return _shown(venture, *_profits(venture, day, known=True))


def _shown(venture: Venture, *columns: Profit) -> Figures:
    return {title: [venture.show(vars(column)[name]) for column in columns] for title, name in _TITLES.items()}


def _profits(venture: Venture, day: date, *, known: bool) -> tuple[Profit, Profit]:
    """Of the day and to date. The journal's first day takes in whatever is dated before it."""
    balances = ledger.balances(venture)
    balances.subtract(ledger.totals(venture, day + timedelta(days=1)))
    is_first = day <= (closed_days.first(venture) or day)
    own = balances if is_first else ledger.totals(venture, day, day)
    return profit.of(own, known=known), profit.of(balances, known=known)


def _interventions(venture: Venture, after: int, last: int) -> list[Event]:
    sql = "SELECT * FROM events WHERE seq > ? AND seq <= ? AND (actor = ? OR data LIKE ?) ORDER BY seq"
    found = map(to_event, venture.store.all(sql, after, last, OWNER, '%"intervention":true%'))
    return [event for event in found if ByOwner.of(event).intervention or _changed_course(venture, event)]


def _changed_course(venture: Venture, event: Event) -> bool:
    """Whether the owner did it, and it was neither part of the launch nor mere upkeep."""
    declared = venture.declaration(event.kind)
    if declared is Funded:
        return event.actor == OWNER and bool(venture.log.events(before=event.seq, kinds=[Funded], first=1))
    return event.actor == OWNER and declared is not Launched and declared.LEVEL != "detail" and declared.INTERVENES


def tool_calls(venture: Venture, shift: int) -> tuple[int, int]:
    """How many the shift made, and how many of those failed."""
    results = Counter(ToolFinished.of(event).ok for event in venture.log.scan(shift=shift, kinds=[ToolFinished]))
    return results.total(), results[False]
