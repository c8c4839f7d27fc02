"""The table `guests`."""

from dataclasses import dataclass

from tests.guest_book.events import Signed


@dataclass(frozen=True)
class Guest:
    id: int
    name: str


def add(venture, name):
    with venture.store.write():
        number = venture.store.next_id("guests")
        venture.store.insert("guests", id=number, name=name)
        venture.log.append(Signed(guest=number), body=name)


def every(venture):
    return venture.store.rows(Guest, "SELECT * FROM guests ORDER BY id")
