"""`[stripe]` and `[books]`."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from solvent.core.settings.base import Amount, Count, SecretName, Section, Url


class StripeSettings(Section):
    key: SecretName = "STRIPE_KEY"
    """The name of the secret that holds a restricted key. With a test key, no money counts."""
    base_url: Url = "https://api.stripe.com"
    """Where Stripe's API is."""
    dedicated: bool = False
    """Every sale in this account after launch is the venture's. Otherwise only those through its links are."""
    poll_minutes: Annotated[Count, Field(ge=15, le=1440)] = 15
    """How often `run` reads Stripe. More often would pass Stripe's read allowance."""
    paused_days: Count = 3
    """Payment links come down once the venture has been paused or stopped this long."""


class BooksSettings(Section):
    flags: tuple[Annotated[Amount, Field(gt=0)], ...] = (Decimal(10), Decimal(50), Decimal(100))
    """Amounts of profit that are marked when the books first reach them."""
    refund_days: Annotated[int, Field(ge=0, le=365, strict=True)] = 14
    """A sale cannot be spent until it has cleared and is this old."""
    monthly_costs: dict[str, Amount] = Field(default_factory=dict)
    """What others bear each month, such as `{ subscription = 20, hosting = 5 }`. Only the economic view counts it."""
