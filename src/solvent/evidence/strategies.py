"""The strategy register: an agent predicts, and on the date that it named is shown what happened."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from solvent.books import clock_gaps, profit
from solvent.core.errors import SolventError
from solvent.core.text import clip, count
from solvent.core.validation import Args, Text
from solvent.evidence import funnel, marks
from solvent.evidence.events import StrategyRegistered, StrategyReviewed
from solvent.gate import action_records, news
from solvent.gate.action import Call, LocalAction, Receipt
from solvent.store.venture import Venture
from solvent.venture import people, shifts

MOST_OPEN = 5
FURTHEST = timedelta(days=90)


@dataclass(frozen=True)
class Strategy:
    seq: int
    """The event whose body has its words."""
    agent: str
    registered_at: datetime
    review_on: date
    sales: int | None
    expenses: int
    """With `sales`, the books as they stood then."""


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

    def check(self, call: Call[StrategyArgs]) -> None:
        today = call.venture.today()
        if not today < call.args.review_on <= today + FURTHEST:
            raise SolventError(f"review_on must be after {today}, and no later than {today + FURTHEST}.")
        sql = "SELECT COUNT(*) FROM strategies WHERE reviewed = 0 AND agent = ?"
        if call.venture.store.value(sql, call.caller.agent) >= MOST_OPEN:
            raise SolventError(f"{MOST_OPEN} of your strategies await review.", "Carry those out first.")

    def run(self, call: Call[StrategyArgs]) -> Receipt:
        venture, args, agent = call.venture, call.args, call.caller.agent
        body = f"Strategy: {args.strategy}\nPredicted: {args.test}"
        registered = StrategyRegistered(review_on=args.review_on)
        seq = venture.log.append(registered, actor=agent, shift=call.caller.shift, body=body)
        books = profit.so_far(venture)
        strategy = Strategy(seq, agent, venture.now(), args.review_on, books.gross_sales, books.expenses)
        venture.store.insert("strategies", **vars(strategy))
        return Receipt(f"Registered, for review on {args.review_on}.", standing="observed")


def any_since(venture: Venture, agent: str, seq: int) -> bool:
    """Whether the agent has registered one after that event."""
    return venture.store.value("SELECT seq FROM strategies WHERE agent = ? AND seq > ?", agent, seq) is not None


def bring_forward(venture: Venture, agent: str) -> None:
    """Makes the agent's open strategies due for review today."""
    sql = "UPDATE strategies SET review_on = ? WHERE reviewed = 0 AND agent = ?"
    venture.store.run(sql, venture.today(), agent)


def review_due(venture: Venture) -> None:
    due = "SELECT * FROM strategies WHERE reviewed = 0 AND review_on <= ? ORDER BY seq"
    if not venture.store.row(Strategy, due, venture.today()) or clock_gaps.unanswered(venture):
        return
    with venture.store.write():
        for strategy in venture.store.rows(Strategy, due, venture.today()):
            registered = venture.log.event(strategy.seq)
            said = clip(venture.log.body(registered.body if registered else None), 4000)
            review = f"{said}\nHappened since {venture.day_of(strategy.registered_at)}: {_happened(venture, strategy)}"
            venture.store.run("UPDATE strategies SET reviewed = 1 WHERE seq = ?", strategy.seq)
            venture.log.append(StrategyReviewed(agent=strategy.agent, registered=strategy.seq), body=review)
            text = f"Your strategy is due for review.\n{review}\nDecide: keep it, change it or drop it."
            news.post(venture, strategy.agent, text, wake="a strategy's review")


def _happened(venture: Venture, strategy: Strategy) -> str:
    """From the books and receipts alone."""
    books = profit.so_far(venture)
    sales = None if books.gross_sales is None or strategy.sales is None else books.gross_sales - strategy.sales
    done = [
        f"{name} {times}"
        for name, times in action_records.times_done(venture, strategy.agent, strategy.seq).items()
        if "." in name and not name.startswith("model.") and name != Register.name
    ]
    return (
        f"sales {venture.show(sales)}, spent {venture.show(books.expenses - strategy.expenses)}, "
        f"{count(shifts.count_since(venture, strategy.agent, strategy.registered_at), 'shift')}. "
        f"{_reached(venture, strategy.registered_at)}Your actions with a receipt: {', '.join(done) or 'none'}."
    )


def _reached(venture: Venture, since: datetime) -> str:
    """What predictions count: replies, orders and the funnel's other stages."""
    everyone = people.everyone(venture)
    written = [it for it in everyone if it.last_to and it.last_to.at >= since]
    wrote = [it for it in everyone if it.last_from and it.last_from.at >= since]
    replies = [it for it in wrote if it.last_to]
    paid = sum(order.live and order.paid_at >= since for it in everyone for order in it.orders)
    marks.catch_up(venture)
    then = {stage.name: (stage.count or 0) + stage.reported for stage in funnel.as_of(venture, since, 0).stages}
    gains = [
        f"{stage.title} +{gain}"
        for stage in funnel.read(venture).stages
        if stage.name not in ("order", "profit")
        and (gain := (stage.count or 0) + stage.reported - then[stage.name]) > 0
    ]
    dealings = (
        f"People written to {len(written)}, replied {len(replies)} "
        f"({sum('opt-out' in it.marks for it in replies)} to opt out), wrote first {len(wrote) - len(replies)}; "
        f"orders {paid}. "
    )
    return (dealings if people.are_kept(venture) else "") + (f"Funnel: {', '.join(gains)}. " if gains else "")
