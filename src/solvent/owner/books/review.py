"""Does what has fallen due with time: rent, clearing earnings, flags, and notices of what needs the owner."""

from solvent.books import capital, earnings, flags, funds, movements, obligations, orders, rent
from solvent.core.text import count
from solvent.gate import alerts, news
from solvent.store.venture import Venture

REMIND_DAYS = 7


def review(venture: Venture) -> None:
    with venture.store.write():
        rent.charge(venture)
        earnings.clear(venture)
        for amount in flags.capture(venture):
            text = f"Flag captured: profit has reached {venture.show(amount)}."
            alerts.send(venture, "flag", text)
            news.post(venture, venture.settings.lead, text)
        wanted = _shortfall(venture) | _unconfirmed(venture) | _unclassified(venture) | _falling_due(venture)
        _set_notices(venture, wanted)


def _set_notices(venture: Venture, wanted: dict[str, str]) -> None:
    for notice in alerts.notices(venture):
        if notice.key.startswith("books:") and notice.key not in wanted:
            alerts.clear(venture, notice.key)
    for key, text in wanted.items():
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
