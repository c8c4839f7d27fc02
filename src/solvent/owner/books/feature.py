"""What the books add to the brief, the chores and `verify`."""

from datetime import timedelta

from solvent.books import brief, flags, movements, orders
from solvent.books.events import BooksEvent, OrderEvent
from solvent.gate.features import Chore, Faults, Feature, Section
from solvent.owner.books.review import review

FEATURE = Feature(
    Section("Orders", brief.open_orders, 2000),
    Section("Earnings", brief.sales_and_obligations, 700),
    Chore("earnings", timedelta(hours=1), review, (BooksEvent, OrderEvent)),
    Faults(movements.faults),
    Faults(flags.faults),
    Faults(orders.faults),
)
