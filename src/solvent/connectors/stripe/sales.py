"""Stripe as the books' payment service. `status` loads this file, so the reading itself is in `sync`."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from solvent.books.sales_source import PaymentService
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core.clock import span
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_POLLS_MISSED = 4


@dataclass(frozen=True)
class LastSync:
    read_at: datetime | None = None
    """When the last whole, successful read began."""
    tried_at: datetime | None = None
    error: str = ""
    """Why the last try failed, if it did."""
    live: bool = True
    dedicated: bool = False


@dataclass(frozen=True)
class Cursor:
    """From when the next read lists the ledger's rows and the checkouts."""

    basis: str
    """A hash of the key, whose sales count and which currencies have a rate. A change means reading from launch."""
    rows: datetime
    checkouts: datetime


LAST_SYNC = Fact[LastSync]("stripe_reading", LastSync())
CURSOR = Fact[Cursor | None]("stripe_cursor", None)
READ_SOON = Fact[bool]("stripe_read_soon", False)
"""A sale is known that the books do not have yet."""


class StripeSales(PaymentService):
    name = "Stripe"

    def why_unknown(self, venture: Venture) -> str | None:
        settings, last = venture.settings.table(StripeSettings), LAST_SYNC.get(venture)
        if last.error:
            return f"The last read of Stripe failed. {last.error}"
        if last.read_at is None:
            return "Stripe has not been read yet."
        if last.dedicated != settings.dedicated:
            return "Stripe has not been read since stripe.dedicated changed."
        if (age := venture.now() - last.read_at) > timedelta(minutes=_POLLS_MISSED * settings.poll_minutes):
            return f"Stripe was last read {span(age)} ago."
        return None

    def read_at(self, venture: Venture) -> datetime | None:
        return LAST_SYNC.get(venture).read_at

    def in_test_mode(self, venture: Venture) -> bool:
        return not LAST_SYNC.get(venture).live

    def rewind(self, venture: Venture) -> None:
        CURSOR.forget(venture)


FEATURE = (StripeSales(),)
