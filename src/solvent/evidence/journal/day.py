"""One local day, gathered from the log and the books. A day that was missed is gathered the same way, later."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from solvent.books import ledger, profit, sales_source
from solvent.books.profit import Profit
from solvent.core.clock import start_of
from solvent.core.events import OWNER, Event
from solvent.evidence import funnel
from solvent.evidence.claims import register
from solvent.evidence.claims.register import Claim
from solvent.evidence.funnel import Funnel
from solvent.gate import alerts
from solvent.gate.alerts import Notice
from solvent.store.database import Row
from solvent.store.log import to_event
from solvent.store.venture import Venture

CORRECTED = "journal.corrected"
Money = dict[str, list[str]]
"""By title, the day's amount and the total to date, as they are shown."""
_TITLES = {"Sales": "gross_sales", "Refunds": "refunds", "Fees": "fees", "Costs": "expenses", "Profit": "profit"}
_PAGE = 2000
_LEFT_OUT = "'model.started', 'model.done', 'tool.started', 'tool.finished', 'action.started', 'web.read'"
_NO_INTERVENTION = ("venture.launched", "venture.baseline", "news.posted", "token.issued", "token.revoked")


@dataclass
class Tally:
    events: defaultdict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    """By kind."""
    interventions: list[Event] = field(default_factory=list)

    def of(self, *kinds: str) -> list[Event]:
        return sorted((event for kind in kinds for event in self.events.get(kind, ())), key=lambda event: event.seq)


@dataclass(frozen=True)
class Day:
    date: date
    over: bool
    after_seq: int
    last_seq: int
    head: str
    tally: Tally
    today: Profit
    so_far: Profit
    money: Money
    corrections: list[list[str]]
    """When each was made, and what it changed."""
    doubt: str | None
    """Why sales are UNKNOWN."""
    funnel: Funnel
    claims: list[Claim]
    waiting: list[Row]
    """Requests that were still open when the day ended."""
    old_notices: list[Notice]
    """Raised on an earlier day, and still up."""


def gather(venture: Venture, day: date) -> Day:
    """Inside `store.read()`, so that the parts agree."""
    start, end = start_of(day, venture.zone), start_of(day + timedelta(days=1), venture.zone)
    after, last = venture.log.seq_at(start), venture.log.seq_at(end)
    doubt = sales_source.doubt(venture)
    today, so_far = _profits(venture, day, known=doubt is None)
    kept = venture.store.one("SELECT money, corrections FROM journal_days WHERE day = ?", day) or {}
    return Day(
        date=day,
        over=end <= venture.now(),
        after_seq=after,
        last_seq=last,
        head=venture.store.value("SELECT hash FROM events WHERE seq = ?", last) or "",
        tally=_tally(venture, after, last),
        today=today,
        so_far=so_far,
        money=kept.get("money") or _shown(venture, today, so_far),
        corrections=kept.get("corrections") or [],
        doubt=doubt,
        funnel=funnel.as_of(venture, end, so_far.profit),
        claims=register.between(venture, start, end),
        waiting=_waiting(venture, end),
        old_notices=[notice for notice in alerts.notices(venture) if notice.since_at < start],
    )


def money_of(venture: Venture, day: date) -> Money:
    """As the books have it now."""
    return _shown(venture, *_profits(venture, day, known=True))


def _shown(venture: Venture, *columns: Profit) -> Money:
    return {title: [venture.show(vars(column)[name]) for column in columns] for title, name in _TITLES.items()}


def _profits(venture: Venture, day: date, *, known: bool) -> tuple[Profit, Profit]:
    """Of the day and to date. The journal's first day takes in whatever is dated before it."""
    balances = ledger.balances(venture)
    balances.subtract(_totals(venture, "day > ?", day))
    is_first = not venture.store.one("SELECT day FROM journal_days WHERE day < ? LIMIT 1", day)
    own = balances if is_first else _totals(venture, "day = ?", day)
    return profit.of(own, known=known), profit.of(balances, known=known)


def _totals(venture: Venture, test: str, day: date) -> dict[str, int]:
    rows = venture.store.all(f"SELECT account, SUM(amount) AS amount FROM totals WHERE {test} GROUP BY account", day)
    return {row["account"]: int(row["amount"]) for row in rows}


def _events(venture: Venture, after: int, last: int) -> Iterator[Event]:
    sql = f"SELECT * FROM events WHERE seq > ? AND seq <= ? AND kind NOT IN ({_LEFT_OUT}) ORDER BY seq"
    for start in range(after, last, _PAGE):
        yield from map(to_event, venture.store.all(sql, start, min(start + _PAGE, last)))


def _tally(venture: Venture, after: int, last: int) -> Tally:
    tally = Tally()
    for event in _events(venture, after, last):
        tally.events[event.kind].append(event)
        launch_money = event.kind == "books.funded" and not _funded_before(venture, event)
        by_owner = event.actor == OWNER and event.kind not in _NO_INTERVENTION and not launch_money
        if by_owner or event.data.get("intervention"):
            tally.interventions.append(event)
    return tally


def _funded_before(venture: Venture, event: Event) -> bool:
    return bool(venture.log.events(before=event.seq, kinds=[event.kind], first=1))


def _waiting(venture: Venture, end: datetime) -> list[Row]:
    return venture.store.all(
        "SELECT id, action, created_at FROM requests WHERE created_at < ? AND COALESCE(decided_at, expires_at) >= ? "
        "AND (state = 'pending' OR state = 'expired' OR decided_at IS NOT NULL) ORDER BY id",
        end,
        min(end, venture.now()),
    )


def tool_calls(venture: Venture, shift: int) -> tuple[int, int]:
    """How many the shift made, and how many of those failed."""
    results = Counter(event.data["ok"] for event in venture.log.scan(shift=shift, kinds=["tool.finished"]))
    return results.total(), results[False]
