"""Whether the books are up to date with the payment service. When they may not be, sales and profit are UNKNOWN."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from solvent.connectors.stripe.settings import StripeSettings
from solvent.core.clock import span
from solvent.store.venture import Venture

_STATE = "stripe_reading"
_POLLS_MISSED = 4


@dataclass(frozen=True)
class Reading:
    read_at: datetime | None = None
    """When the last whole, successful read began."""
    tried_at: datetime | None = None
    error: str = ""
    """Why the last try failed, if it did."""
    live: bool = True
    dedicated: bool = False


def last(venture: Venture) -> Reading:
    kept = venture.store.get(_STATE, {})
    times = {name: datetime.fromisoformat(kept[name]) for name in ("read_at", "tried_at") if kept.get(name)}
    return Reading(**{**kept, **times})


def record(venture: Venture, reading: Reading) -> None:
    venture.store.put(_STATE, asdict(reading))


def doubt(venture: Venture) -> str | None:
    """Why sales are UNKNOWN, or None when they are known."""
    if (settings := venture.settings.find(StripeSettings)) is None:
        return None
    reading = last(venture)
    if reading.error:
        return f"The last read of Stripe failed. {reading.error}"
    if reading.read_at is None:
        return "Stripe has not been read yet."
    if reading.dedicated != settings.dedicated:
        return "Stripe has not been read since stripe.dedicated changed."
    if (age := venture.now() - reading.read_at) > timedelta(minutes=_POLLS_MISSED * settings.poll_minutes):
        return f"Stripe was last read {span(age)} ago."
    return None
