"""What erasing a person does to the books: their orders lose the address, and the money stays."""

from collections.abc import Callable, Iterator

from solvent.books import orders
from solvent.books.events import OrderPlaced
from solvent.core.events import Event
from solvent.store.upkeep import OnErase, Subject, Writing
from solvent.store.venture import Venture


def _payers(venture: Venture) -> Iterator[tuple[Event, str, str]]:
    """The event, address and name of each order."""
    for event in venture.log.scan(kinds=[OrderPlaced]):
        address, _, name = venture.log.body(event.body).partition(" ")
        yield event, address, name


class Erase(OnErase):
    def addresses(self, venture: Venture) -> dict[object, str]:
        return {order.id: order.email for order in orders.every(venture)}

    def writings(self, venture: Venture, is_wanted: Callable[[str], bool]) -> list[Writing]:
        return [Writing(event.seq, address, name) for event, address, name in _payers(venture) if is_wanted(address)]

    def events(self, venture: Venture, person: Subject) -> list[Event]:
        return [event for event, address, _ in _payers(venture) if person.has_address(address)]

    def erase(self, venture: Venture, person: Subject) -> None:
        for address in person.spellings:
            orders.erase(venture, address)

    def notes(self, venture: Venture, person: Subject) -> list[str]:
        owed = (order for address in person.spellings for order in orders.open_orders(venture, address))
        return [f"Order {order.id} is paid for and not delivered: refund or deliver it yourself." for order in owed]


FEATURE = [Erase(impersonal=["postings", "balances", "totals", "holds"])]
