"""Joins what belongs to one customer: an order, its money, its delivery, and the events and shifts about them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from solvent.books import movements, orders
from solvent.books.events import Moved, OrderEvent
from solvent.books.movements import Movement
from solvent.books.orders import Order
from solvent.core import money
from solvent.core.events import Event
from solvent.core.text import line
from solvent.gate import action_records, requests
from solvent.gate.events import ActionDone, RequestOpened
from solvent.owner.books import order_list
from solvent.store.venture import Venture
from solvent.venture import people
from solvent.venture.people import Contact, Message, Person

_MOST_SEARCHED = 500


@dataclass(frozen=True)
class Sale:
    order: Order
    state: str
    payments: list[Movement]
    """The sale, and its refunds and disputes. Oldest first."""

    @property
    def customer(self) -> str | None:
        return self.order.email if people.is_named(self.order.email) else None


@dataclass(frozen=True)
class Subject:
    """What an event is about."""

    address: str | None = None
    order: Order | None = None
    row: Movement | None = None


def sale(venture: Venture, order: Order) -> Sale:
    payments = sorted(movements.with_payment(venture, order.payment), key=lambda row: (row.at, row.id))
    return Sale(order, order_list.state_of(venture, order), payments)


def delivery(venture: Venture, order: Order) -> Message | None:
    """The message that delivered it, which may have gone to another address than the one that paid."""
    record = action_records.get(venture, order.delivered_by) if order.delivered_by else None
    event = venture.log.event(record.ended_seq) if record and record.ended_seq else None
    address = people.party(venture, event) if event else None
    sent = people.messages(venture, address, _MOST_SEARCHED) if address else ()
    return next((message for message in sent if message.action == order.delivered_by), None)


def subject_of(venture: Venture, event: Event) -> Subject:
    order, row = None, None
    with suppress(LookupError, TypeError, ValueError):  # an old event that does not fit its declaration
        match event.payload:
            case OrderEvent(order=number):
                order = orders.find(venture, number)
            case Moved(key=key) if row := movements.find(venture, key):
                order = orders.of_payment(venture, row.payment) if row.payment else None
            case ActionDone(id=action):
                order = orders.delivered_by(venture, action)
    buyer = order.email if order and people.is_named(order.email) else None
    return Subject(people.party(venture, event) or buyer, order, row)


def of_shift(venture: Venture, shift: int) -> list[Subject]:
    """Whom it wrote to or asked to write to, and what that delivered."""
    found: list[Subject] = []
    for event in venture.log.events(shift=shift, kinds=[ActionDone, RequestOpened]):
        if event.kind == RequestOpened.KIND:
            request = requests.get(venture, RequestOpened.of(event).request)
            done = action_records.find(venture, request.action, key=request.key, states=["done"])
            event = (venture.log.event(done[0].ended_seq or 0) if done else None) or event
        if (subject := subject_of(venture, event)).address or subject.order:
            found.append(subject)
    return list(dict.fromkeys(found))


def person_json(venture: Venture, person: Person) -> dict[str, Any]:
    def contact(last: Contact | None) -> dict[str, str] | None:
        return {"at": last.at.isoformat(), "subject": last.subject} if last else None

    return {
        "address": person.address,
        "last_from": contact(person.last_from),
        "last_to": contact(person.last_to),
        "marks": person.marks,
        "paid": {currency: money.exact(amount) for currency, amount in person.paid.items()},
        "orders": [order_list.order_json(venture, order) for order in person.orders],
    }


def person_line(venture: Venture, person: Person) -> str:
    facts = [
        *(f"paid {money.show(amount, currency)}" for currency, amount in person.paid.items()),
        *(f"order {order.id} is open" for order in person.orders if order.open),
        *([f"wrote {venture.local(person.last_from.at)}"] if person.last_from else []),
        *([f"written to {venture.local(person.last_to.at)}"] if person.last_to else []),
        *person.marks,
    ]
    return f"{line(person.address, 120)}: {', '.join(facts) or 'test orders only'}"
