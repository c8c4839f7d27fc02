"""What follows from the books with time: clearing, flags, shortfalls, late orders and obligations that fall due."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.books import (
    capital,
    earnings,
    flags,
    funds,
    ledger,
    movements,
    obligations,
    orders,
    profit,
    rent,
    reversals,
    sales_source,
)
from solvent.books.events import BooksEvent, OrderDelivered, OrderEvent, OrderPlaced
from solvent.core.clock import span
from solvent.core.text import count, line, untrusted
from solvent.gate import alerts, news
from solvent.gate.features import Chore, Faults, Feature, Section
from solvent.store.venture import Venture

REMIND_DAYS = 7
MOST_ORDERS_SHOWN = 8


def review(venture: Venture) -> None:
    with venture.store.write():
        rent.charge(venture)
        earnings.clear(venture)
        for amount in flags.capture(venture):
            text = f"Flag captured: profit has reached {venture.show(amount)}."
            alerts.send(venture, "flag", text)
            news.post(venture, venture.settings.lead, text)
        wrong = _shortfall(venture) | _unconfirmed(venture) | _unclassified(venture) | _falling_due(venture)
        _keep_notices(venture, wrong)


def _keep_notices(venture: Venture, wrong: dict[str, str]) -> None:
    for notice in alerts.notices(venture):
        if notice.key.startswith("books:") and notice.key not in wrong:
            alerts.clear(venture, notice.key)
    for key, text in wrong.items():
        alerts.notice(venture, key, text)


def _shortfall(venture: Venture) -> dict[str, str]:
    now = funds.position(venture)
    if (short := -(now.available + now.held)) <= 0:
        return {}
    text = f"The books are short by {venture.show(short)}, so nothing more can be spent."
    fix = "`solvent books` shows why. `solvent fund` covers it, and `solvent books undo` reverses a slip."
    return {"books:shortfall": f"{text} {fix}"}


def _unconfirmed(venture: Venture) -> dict[str, str]:
    matters = capital.is_unconfirmed(venture) and funds.left_under_ceiling(venture)
    return {"books:capital": capital.question(venture)} if matters else {}


def _unclassified(venture: Venture) -> dict[str, str]:
    if not (rows := movements.count_unclassified(venture)):
        return {}
    return {"books:unclassified": f"{count(rows, 'row')} in suspense, outside profit: see `solvent books rows`."}


def _falling_due(venture: Venture) -> dict[str, str]:
    due = {
        f"books:obligation:{owed.id}": f"{obligations.describe(venture, owed)}. "
        f"Once you have paid it: `solvent books paid {owed.id} AMOUNT`."
        for owed in obligations.coming(venture)
        if owed.days_left <= REMIND_DAYS
    }
    late = {
        f"books:order:{order.id}": f"Order {order.id} ({order.price}) was due {venture.local(order.due_at)} and has "
        f"not been delivered. If you delivered it yourself: `solvent orders --delivered {order.id}`."
        for order in orders.open_orders(venture)
        if order.live and order.due_at <= venture.now()
    }
    return due | late


def _orders(venture: Venture, agent: str) -> str:
    if not (waiting := orders.open_orders(venture)):
        return ""
    lines = [
        f"- Order {order.id}: {order.price}, {line(order.description, 60)}, for {line(order.email, 80) or 'UNKNOWN'}, "
        f"{'due in' if order.due_at > venture.now() else 'LATE by'} {span(order.due_at - venture.now())}"
        for order in waiting[:MOST_ORDERS_SHOWN]
    ]
    more = f"\nAnd {len(waiting) - len(lines)} more." if len(waiting) > len(lines) else ""
    return "Paid for. Deliver each first, by mail.send with its `order`.\n" + untrusted("\n".join(lines)) + more


def _earnings(venture: Venture, agent: str) -> str:
    balances, show = ledger.balances(venture), venture.show
    lines = []
    if sales_source.why_sales_unknown(venture):
        lines.append(f"Sales are UNKNOWN until {sales_source.name(venture)} is next read. UNKNOWN is not 0.")
    elif (so_far := profit.of(balances)).gross_sales:
        lines.append(
            f"Sales {show(so_far.gross_sales)}, refunds {show(so_far.refunds)}, fees {show(so_far.fees)}. "
            f"Not yet spendable: {show(profit.uncleared(balances))}."
        )
    lines += [f"To pay from profit: {obligations.describe(venture, owed)}." for owed in obligations.coming(venture)[:3]]
    return "\n".join(lines)


def _faults(venture: Venture) -> Iterator[str]:
    yield from movements.faults(venture)
    yield from flags.faults(venture)
    every = orders.every(venture)
    for payload, kept in ((OrderPlaced, every), (OrderDelivered, [order for order in every if order.delivered_at])):
        logged = (event for event in venture.log.scan(kinds=[payload]) if not reversals.is_reversed(venture, event.seq))
        for number in sorted({payload.of(event).order for event in logged} ^ {order.id for order in kept}):
            yield f"Order {number} does not agree with the log's {payload.KIND} events."


FEATURE = Feature(
    Section("Orders", _orders, 2000),
    Section("Earnings", _earnings, 700),
    Chore("earnings", timedelta(hours=1), review, (BooksEvent, OrderEvent)),
    Faults(_faults),
)
