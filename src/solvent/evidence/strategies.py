"""The strategy register: an agent predicts, and on the date that it named is shown what happened."""

from datetime import date, timedelta

from solvent.books import profit
from solvent.core.errors import SolventError
from solvent.core.text import clip, count
from solvent.core.validation import Args, Text
from solvent.gate import news
from solvent.gate.action import Call, LocalAction, Receipt
from solvent.store import gaps
from solvent.store.database import Row
from solvent.store.venture import Venture

MOST_OPEN = 5
FURTHEST = timedelta(days=90)


class StrategyArgs(Args):
    strategy: Text
    """What you will do."""
    test: Text
    """What you predict, as something that can be counted, such as: 2 replies from 20 letters."""
    review_on: date
    """YYYY-MM-DD. On that day you are shown the prediction beside the record."""


class Register(LocalAction[StrategyArgs]):
    name = "strategy.register"
    summary = "Put a strategy on record, with a test and a date on which to judge it."
    args = StrategyArgs
    common = False

    def check(self, call: Call[StrategyArgs]) -> None:
        today = call.venture.today()
        if not today < call.args.review_on <= today + FURTHEST:
            raise SolventError(f"review_on must be after {today}, and no later than {today + FURTHEST}.")
        sql = "SELECT COUNT(*) FROM strategies WHERE reviewed = 0 AND agent = ?"
        if call.venture.store.value(sql, call.caller.agent) >= MOST_OPEN:
            raise SolventError(f"{MOST_OPEN} of your strategies await review.", "Carry those out first.")

    def run(self, call: Call[StrategyArgs]) -> Receipt:
        venture, args, agent = call.venture, call.args, call.caller.agent
        seq = venture.log.append(
            "strategy.registered",
            {"review_on": args.review_on},
            actor=agent,
            standing="reported",
            shift=call.caller.shift,
            body=f"Strategy: {args.strategy}\nPredicted: {args.test}",
        )
        books = profit.so_far(venture)
        venture.store.insert(
            "strategies",
            seq=seq,
            agent=agent,
            registered_at=venture.now(),
            review_on=args.review_on,
            sales=books.gross_sales,
            expenses=books.expenses,
        )
        return Receipt(f"Registered, for review on {args.review_on}.", standing="observed")


def review_due(venture: Venture) -> None:
    due = "SELECT * FROM strategies WHERE reviewed = 0 AND review_on <= ? ORDER BY seq"
    if not venture.store.one(due, venture.today()) or gaps.unanswered(venture):
        return
    with venture.store.write():
        for row in venture.store.all(due, venture.today()):
            registered = venture.log.event(row["seq"])
            said = clip(venture.log.body(registered.body if registered else None), 4000)
            review = f"{said}\nHappened since {venture.day_of(row['registered_at'])}: {_happened(venture, row)}"
            venture.store.run("UPDATE strategies SET reviewed = 1 WHERE seq = ?", row["seq"])
            venture.log.append("strategy.reviewed", {"agent": row["agent"], "registered": row["seq"]}, body=review)
            text = f"Your strategy is due for review.\n{review}\nDecide: keep it, change it or drop it."
            news.post(venture, row["agent"], text, wake="a strategy's review")


def _happened(venture: Venture, strategy: Row) -> str:
    """From the books and receipts alone."""
    books, store = profit.so_far(venture), venture.store
    known = books.gross_sales is not None and strategy["sales"] is not None
    sales = books.gross_sales - strategy["sales"] if known else None
    worked = "SELECT COUNT(*) FROM shifts WHERE agent = ? AND started_at >= ?"
    done = store.all(
        "SELECT name, COUNT(*) AS times FROM actions WHERE agent = ? AND state = 'done' AND ended_seq > ? "
        "AND name LIKE '%.%' AND name NOT LIKE 'model.%' AND name <> ? GROUP BY name ORDER BY name",
        strategy["agent"],
        strategy["seq"],
        Register.name,
    )
    actions = ", ".join(f"{row['name']} {row['times']}" for row in done) or "none"
    return (
        f"sales {venture.show(sales)}, spent {venture.show(books.expenses - strategy['expenses'])}, "
        f"{count(store.value(worked, strategy['agent'], strategy['registered_at']), 'shift')}. "
        f"Your actions with a receipt: {actions}."
    )
