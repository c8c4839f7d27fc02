"""The owner's view of the books."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from solvent.books import accounts, earnings, funds, ledger, obligations, profit, sales_source
from solvent.books.funds import Position
from solvent.books.obligations import Obligation
from solvent.books.profit import Profit
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core import money
from solvent.core.clock import span
from solvent.core.money import exact, exact_or_null
from solvent.core.text import count
from solvent.evidence.profit import review
from solvent.store.venture import Venture

Payer = Literal["agent", "model", "shift"]
MOST_SHIFTS = 20


@dataclass(frozen=True)
class Day:
    """Profit is None on a day that is not wholly known."""

    day: date
    figures: Profit
    cumulative: int | None
    economic_cumulative: int | None


@dataclass(frozen=True)
class Report:
    currency: str
    simulated: bool
    figures: Profit
    economic_profit: int | None
    borne_by_others: int
    subscriptions: dict[str, dict[str, int]]
    """The calls and tokens of each model that a plan pays for."""
    disputes: int | None
    doubt: str | None
    """Why sales and profit are UNKNOWN."""
    last_known: Profit | None
    """With sales as they were last read, and costs up to date. Only while there is doubt."""
    read_at: datetime | None
    read_age: timedelta | None
    test_mode: bool
    approved: int
    position: Position
    reinvestable: int
    uncleared: int
    """Earned, but pending at Stripe or within the refund window."""
    pending: int
    paid_out: int
    suspense: int
    unclassified_rows: int
    flags: list[int]
    next_flag: int | None
    obligations: list[Obligation]
    days: list[Day]
    costs: dict[Payer, dict[str, int]]

    def json(self) -> dict[str, Any]:
        amounts = {
            **{name: getattr(self, name) for name in _AMOUNTS},
            **{name: getattr(self.position, name) for name in ("capital", "spent", "available", "reserve")},
            "withheld": self.position.withheld,
            "released": self.position.capital,
            "shortfall": max(-self.position.available - self.position.held, 0),
        }
        age = {"read_at": _iso(self.read_at), "age_s": int((self.read_age or timedelta()).total_seconds())}
        return {
            **_exact({**vars(self.figures), **amounts}),
            **{name: getattr(self, name) for name in ("currency", "simulated", "test_mode", "unclassified_rows")},
            "flags": [exact(amount) for amount in self.flags],
            "subscriptions": self.subscriptions,
            "unknown_because": self.doubt,
            "read_at": _iso(self.read_at),
            "last_known": self.last_known and {**_exact(vars(self.last_known)), **age},
            "obligations": [
                {**vars(owed), "id": str(owed.id), "due": _iso(owed.due)}
                | _exact({"amount": owed.amount, "reserved": owed.reserved})
                for owed in self.obligations
            ],
            "days": [
                {"day": _iso(day.day), **_exact(vars(day.figures))}
                | _exact({"cumulative": day.cumulative, "economic_cumulative": day.economic_cumulative})
                for day in self.days
            ],
            "costs": {payer: _exact(costs) for payer, costs in self.costs.items()},
        }


_AMOUNTS = (
    *("economic_profit", "borne_by_others", "disputes", "approved", "reinvestable"),
    *("uncleared", "pending", "paid_out", "suspense", "next_flag"),
)


def _exact(amounts: dict[str, Any]) -> dict[str, str | None]:
    return {name: exact_or_null(amount) for name, amount in amounts.items()}


def _iso(when: date | None) -> str | None:
    return when.isoformat() if when else None


def report(venture: Venture, days: int = 7) -> Report:
    """It first does what has fallen due with time, so that it is right when `run` is down too."""
    review(venture)
    with venture.store.read():
        return _report(venture, days)


def _report(venture: Venture, days: int) -> Report:
    settings, store = venture.settings, venture.store
    balances, doubt, reading = ledger.balances(venture), sales_source.doubt(venture), sales_source.last(venture)
    figures, borne = profit.of(balances, known=not doubt), profit.borne_by_others(venture, venture.today())
    position, flags = funds.position(venture), profit.flags(venture)
    return Report(
        currency=settings.venture.currency,
        simulated=venture.simulated,
        figures=figures,
        economic_profit=None if figures.profit is None else figures.profit - borne,
        borne_by_others=borne,
        subscriptions=_subscriptions(venture),
        disputes=None if doubt else balances[accounts.DISPUTES],
        doubt=doubt,
        last_known=profit.of(balances) if doubt and reading.read_at else None,
        read_at=reading.read_at,
        read_age=venture.now() - reading.read_at if reading.read_at else None,
        test_mode=bool(settings.find(StripeSettings)) and not reading.live,
        approved=funds.ceiling(venture),
        position=position,
        reinvestable=max(earnings.reinvested(venture), 0),
        uncleared=profit.uncleared(balances),
        pending=int(store.value("SELECT SUM(amount - fee) FROM movements WHERE pending = 1 AND kind = 'sale'") or 0),
        paid_out=-int(store.value("SELECT SUM(amount) FROM movements WHERE kind = 'payout'") or 0),
        suspense=balances[accounts.UNCLASSIFIED],
        unclassified_rows=store.value("SELECT COUNT(*) FROM movements WHERE kind = 'unclassified'"),
        flags=flags,
        next_flag=min(set(map(money.micros, settings.books.flags)) - set(flags), default=None),
        obligations=obligations.coming(venture),
        days=_days(venture, days, balances),
        costs=_costs(venture),
    )


def _subscriptions(venture: Venture) -> dict[str, dict[str, int]]:
    plans = {name for name, model in venture.settings.models.items() if model.subscription}
    rows = venture.store.all("SELECT model, SUM(calls) AS calls, SUM(tokens) AS tokens FROM usage GROUP BY model")
    return {row["model"]: {key: int(row[key]) for key in ("calls", "tokens")} for row in rows if row["model"] in plans}


def _days(venture: Venture, most: int, balances: Counter[str]) -> list[Day]:
    """Oldest first. Cumulative profit is worked back from the balances, so earlier days are never read."""
    if venture.launched_at is None:
        return []
    today, read_at = venture.today(), sales_source.last(venture).read_at
    first = today - timedelta(days=min(most - 1, (today - venture.day_of(venture.launched_at)).days))
    unknown_from = date.max if not sales_source.doubt(venture) else venture.day_of(read_at) if read_at else date.min
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in venture.store.all("SELECT day, account, amount FROM totals WHERE day >= ?", first):
        totals[row["day"]][row["account"]] += row["amount"]
    running = (profit.of(balances).profit or 0) - sum(profit.of(sums).profit or 0 for sums in totals.values())
    found = []
    for day in (first + timedelta(days=n) for n in range((today - first).days + 1)):
        figures = profit.of(totals[day.isoformat()], known=day < unknown_from)
        if figures.profit is None:
            found.append(Day(day, figures, None, None))
        else:
            running += figures.profit
            found.append(Day(day, figures, running, running - profit.borne_by_others(venture, day)))
    return found


def _costs(venture: Venture) -> dict[Payer, dict[str, int]]:
    def by(column: str) -> dict[str, int]:
        sql = f"SELECT {column} AS payer, SUM(amount) AS cost FROM totals WHERE account LIKE ? AND {column} <> ''"
        rows = venture.store.all(f"{sql} GROUP BY {column} ORDER BY cost DESC", "expenses:%")
        return {row["payer"]: int(row["cost"]) for row in rows}

    shifts = venture.store.all("SELECT id FROM shifts ORDER BY id DESC LIMIT ?", MOST_SHIFTS)
    by_shift = {str(row["id"]): funds.cost_of_shift(venture, row["id"]) for row in shifts}
    return {"agent": by("agent"), "model": by("model"), "shift": by_shift}


def lines(venture: Venture, now: Report) -> list[str]:
    """The report as plain text."""
    show, figures, position = venture.show, now.figures, now.position
    disputes = f"disputes {show(now.disputes)} of it" if now.disputes else ""
    economic = [("Economic", now.economic_profit, f"after {show(now.borne_by_others)} that others bore")]
    pending = f"; {show(now.pending)} is pending at Stripe" if now.pending else ""
    blocks: list[list[tuple[str, int | None, str]]] = [
        [
            ("Sales", figures.gross_sales, ""),
            ("Refunds", figures.refunds, disputes),
            ("Fees", figures.fees, ""),
            ("Expenses", figures.expenses, ""),
            ("Profit", figures.profit, _flags(venture, now)),
            *(economic if now.borne_by_others else []),
        ],
        [
            ("Approved", now.approved, "the ceiling"),
            ("Released", position.capital, "your capital, which is never income"),
            ("Reinvestable", now.reinvestable, "cleared earnings, added to the budget"),
            ("Spent", position.spent, ""),
            ("Available", position.available, "a SHORTFALL: nothing can be spent" if position.available < 0 else ""),
            *([("Withheld", position.withheld, "above the ceiling")] if position.withheld else []),
            *([("Uncleared", now.uncleared, f"earned, not yet spendable{pending}")] if now.uncleared else []),
        ],
    ]
    if now.unclassified_rows:
        blocks[1].append(("Suspense", now.suspense, f"{count(now.unclassified_rows, 'row')}: `solvent books rows`"))
    parts = [
        [f"{venture.settings.venture.name}{' (SIMULATED)' if now.simulated else ''}", *_caveats(venture, now)],
        *([f"{name:<13}{show(amount):>16}  {note}".rstrip() for name, amount, note in block] for block in blocks),
        [f"Obligation {owed.id}, {obligations.describe(venture, owed)}" for owed in now.obligations],
        [
            f"On a subscription: {name}, {count(used['calls'], 'call')} and {count(used['tokens'], 'token')}. "
            "The economic view counts its price from [books.monthly_costs]."
            for name, used in now.subscriptions.items()
        ],
        _day_lines(now),
        [
            f"Cost by {payer}: " + ", ".join(f"{name} {show(cost)}" for name, cost in list(costs.items())[:5])
            for payer, costs in now.costs.items()
            if costs
        ],
    ]
    return [text for part in parts if part for text in ("", *part)][1:]


def _flags(venture: Venture, now: Report) -> str:
    reached = [f"flags reached: {', '.join(map(exact, now.flags))}"] if now.flags else []
    return "; ".join([*reached, *([f"next flag at {venture.show(now.next_flag)}"] if now.next_flag else [])])


def _caveats(venture: Venture, now: Report) -> list[str]:
    found = ["Stripe is in test mode, so none of its money counts."] if now.test_mode else []
    if fault := venture.currency_fault:
        found.append(fault)
    if now.doubt:
        found.append(f"Sales and profit are UNKNOWN. {now.doubt} `solvent books sync` reads it now.")
    if now.last_known and now.read_age is not None:
        sales, then = venture.show(now.last_known.gross_sales), venture.show(now.last_known.profit)
        found.append(f"Last known, {span(now.read_age)} ago: sales {sales}, which would make profit {then}.")
    return found


def _day_lines(now: Report) -> list[str]:
    table = [["Day", "Sales", "Expenses", "Profit", "Cumulative", *(["Economic"] if now.borne_by_others else [])]]
    for day in now.days:
        amounts = (day.figures.gross_sales, day.figures.expenses, day.figures.profit, day.cumulative)
        shown = (money.show(amount, "").strip() for amount in (*amounts, day.economic_cumulative))
        table.append([day.day.isoformat(), *shown][: len(table[0])])
    return [f"{row[0]:<10}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in table] if now.days else []
