"""What the books add to the brief, the chores and `verify`."""

from datetime import timedelta

from solvent.books import brief, flags, movements, orders
from solvent.books.events import BooksEvent, OrderEvent
from solvent.core.events import OwnerEvent
from solvent.gate import needs, priority
from solvent.gate.events import ActionFailed, NewsPosted, NoticeRaised
from solvent.gate.features import Chore, Faults, Feature, Section
from solvent.owner.books import buyers
from solvent.owner.books.review import review
from solvent.store.venture import Venture
from solvent.venture.events import ShiftEnded, VentureEvent


def _watch_buyers(venture: Venture) -> None:
    if orders.open_orders(venture) or any(priority.who_waits(venture, agent) for agent in venture.settings.staff):
        buyers.remind(venture)
        needs.announce(venture)


FEATURE = Feature(
    Section("Orders", brief.open_orders, 2000, first=True),
    Section("Earnings", brief.sales_and_obligations, 700),
    Chore("earnings", timedelta(hours=1), review, (BooksEvent, OrderEvent)),
    Chore(
        "buyers",
        timedelta(minutes=10),
        _watch_buyers,
        (OrderEvent, NewsPosted, ShiftEnded, VentureEvent, OwnerEvent, NoticeRaised, ActionFailed),
        with_wake=True,
    ),
    Faults(movements.faults),
    Faults(flags.faults),
    Faults(orders.faults),
)
