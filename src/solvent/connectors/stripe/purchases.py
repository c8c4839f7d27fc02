"""A completed checkout of one of the venture's links, and the orders that came of it."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from secrets import token_urlsafe

from solvent.books import orders
from solvent.books.orders import Order
from solvent.core.errors import SolventError
from solvent.store.venture import Venture

DOWNLOAD_DAYS = 7


@dataclass(frozen=True)
class Purchase:
    id: int
    key: str
    """Stripe's id for the checkout. It opens the buyer's page, so it goes to nobody else."""
    link: int
    email: str
    """Empty when unknown or erased."""
    answers: str
    """To the link's questions, one a line."""
    seq: int
    """The last event before it."""
    download_key: str
    """Empty until a download has expired and been sent again."""
    download_until: datetime


def find(venture: Venture, key: str) -> Purchase | None:
    return venture.store.row(Purchase, "SELECT * FROM checkouts WHERE key = ?", key)


def get(venture: Venture, number: int) -> Purchase:
    if found := venture.store.by_id(Purchase, "checkouts", number):
        return found
    raise SolventError(f"There is no purchase {number}.")


def by_number(venture: Venture, numbers: Iterable[int]) -> dict[int, Purchase]:
    return {it.id: it for it in venture.store.by_ids(Purchase, "checkouts", numbers)}


def every(venture: Venture) -> list[Purchase]:
    return venture.store.rows(Purchase, "SELECT * FROM checkouts ORDER BY id")


def of_person(venture: Venture, email: str) -> list[Purchase]:
    return venture.store.rows(Purchase, "SELECT * FROM checkouts WHERE email = ? ORDER BY id", email.lower())


def of_order(venture: Venture, order: int) -> Purchase | None:
    number = venture.store.value("SELECT checkout FROM checkout_orders WHERE order_id = ?", order)
    return get(venture, number) if number else None


def latest_order(venture: Venture, purchase: int) -> Order | None:
    number = venture.store.value("SELECT MAX(order_id) FROM checkout_orders WHERE checkout = ?", purchase)
    return orders.get(venture, number) if number else None


def latest_orders(venture: Venture, wanted: Container[int]) -> dict[int, Order]:
    """By the purchase's number."""
    every_latest = venture.store.pairs(
        int, int, "SELECT checkout, MAX(order_id) FROM checkout_orders GROUP BY checkout"
    )
    numbers = {purchase: order for purchase, order in every_latest.items() if purchase in wanted}
    found = orders.by_number(venture, numbers.values())
    return {purchase: found[order] for purchase, order in numbers.items()}


def add(venture: Venture, key: str, link: int, email: str, answers: str) -> Purchase:
    own = {"seq": venture.log.head()[0], "download_key": "", "download_until": _from_now(venture)}
    return get(venture, venture.store.add("checkouts", key=key, link=link, email=email.lower(), answers=answers, **own))


def add_order(venture: Venture, purchase: Purchase, order: Order) -> None:
    venture.store.insert("checkout_orders", order_id=order.id, checkout=purchase.id)


def renew_download(venture: Venture, purchase: Purchase) -> Purchase:
    """An address that has expired stays so, since it may have been passed around."""
    key = token_urlsafe(12) if purchase.download_until <= venture.now() else purchase.download_key
    return extend_download(venture, purchase, key)


def extend_download(venture: Venture, purchase: Purchase, key: str) -> Purchase:
    venture.store.update("checkouts", purchase.id, download_key=key, download_until=_from_now(venture))
    return get(venture, purchase.id)


def erase(venture: Venture, email: str) -> None:
    venture.store.run("UPDATE checkouts SET email = '', answers = '' WHERE email = ?", email.lower())


def _from_now(venture: Venture) -> datetime:
    return venture.now() + timedelta(days=DOWNLOAD_DAYS)


def any_made(venture: Venture) -> bool:
    return venture.store.value("SELECT id FROM checkouts LIMIT 1") is not None
