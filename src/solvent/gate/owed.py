"""What paying customers have yet to receive, which every word of an ending must name."""

from solvent.books import orders
from solvent.core import money
from solvent.core.text import count, line
from solvent.store.venture import Venture

MOST_NAMED = 20


def describe(venture: Venture, *, addresses: bool = False) -> str:
    """Empty when nobody is owed anything."""
    waiting = [order for order in orders.open_orders(venture) if order.live]
    if not waiting:
        return ""
    named = [
        f"Order {order.id}: {money.show(order.amount - order.refunded, order.currency)}, {line(order.description, 60)}"
        + (f", for {line(order.email, 80) or 'UNKNOWN'}" if addresses else "")
        for order in waiting[:MOST_NAMED]
    ]
    head = f"Customers are still owed {count(len(waiting), 'paid order')}, to deliver or refund: see `solvent orders`."
    return "\n".join([head, *named])
