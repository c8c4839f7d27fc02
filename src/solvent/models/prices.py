"""What a model's tokens cost: the owner's price, or else the published one. Never a guess."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from solvent.core.errors import SolventError
from solvent.core.settings.models import ModelSettings, Price
from solvent.models.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice

_MILLION = 1_000_000
_CACHE_WRITE_MARKUP = Decimal("1.25")
_DATED = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest)$")
# A hold counts tokens, so it cannot bound a model that is also billed in these ways.
_OTHER_CHARGES = ("requests_kcount", "output_reasoning_mtok", "output_citation_mtok")
DEARER_TIERS = {"priority": 2, "fast": 2, "ultrafast": 6}
"""Times the standard price, where the catalogue has no price for the service tier."""


@dataclass(frozen=True)
class Rates:
    """US dollars for a million tokens."""

    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    output: Decimal


@dataclass(frozen=True)
class Tariff:
    rates: Callable[[int, datetime], Rates]
    """For a prompt of so many tokens, at a time. Providers bill by the real clock, whichever the venture runs on."""
    tier_starts: tuple[int, ...] = ()
    timed: bool = False
    """The price depends on the date or the hour."""

    service_tiers: Mapping[str, "Tariff"] = field(default_factory=dict)

    def on(self, service_tier: str) -> "Tariff":
        if service_tier in self.service_tiers or service_tier not in DEARER_TIERS:
            return self.service_tiers.get(service_tier, self)
        times = DEARER_TIERS[service_tier]
        return replace(self, rates=lambda size, at: Rates(*(times * rate for rate in astuple(self.rates(size, at)))))

    def cost(self, usage: Usage, at: datetime | None = None) -> Decimal:
        """In US dollars."""
        rates = self.on(usage.tier).rates(usage.prompt, at or datetime.now(UTC))
        return (
            usage.input * rates.input
            + usage.cache_read * rates.cache_read
            + usage.cache_write * rates.cache_write
            + usage.output * rates.output
        ) / _MILLION

    def dearest_input(self, prompt_tokens: int) -> Decimal:
        """The most that one prompt token can cost, in US dollars, in a prompt of at most this size."""
        return max(max(r.input, r.cache_read, r.cache_write) for r in self._possible(prompt_tokens)) / _MILLION

    def dearest_output(self, prompt_tokens: int) -> Decimal:
        """The most that one reply token can cost, in US dollars, after a prompt of at most this size."""
        return max(r.output for r in self._possible(prompt_tokens)) / _MILLION

    def _possible(self, prompt_tokens: int) -> Iterator[Rates]:
        now = datetime.now(UTC)
        for hours in range(25 if self.timed else 1):  # a call can end in a dearer hour than it began in
            for size in (prompt_tokens, *(start for start in self.tier_starts if start < prompt_tokens)):
                yield self.rates(size, now + timedelta(hours=hours))


def tariff(name: str, settings: ModelSettings) -> Tariff:
    """The prices of the model that `[models.NAME]` describes."""
    if settings.price is not None:
        rates = _rates(settings.price)
        return Tariff(lambda _tokens, _at: rates)
    if not settings.subscription and (model := _listed(settings)) and (published := _published(model)):
        named = {variant.when.get("service_tier", "") for variant in model.price_variants or ()} - {"", "default"}
        return replace(published, service_tiers={tier: _published(model, tier) or published for tier in named})
    raise SolventError(
        f'solvent.toml: models.{name}.price is not set, and no price is known for "{settings.name}" '
        f"at {settings.host}.",
        f"Under [models.{name}], add price = {{ input = 3, output = 15 }} with your provider's US dollars for a "
        "million tokens. If its tokens cost you nothing, add price = { input = 0, output = 0 }.",
    )


def _rates(price: Price) -> Rates:
    return Rates(
        input=price.input,
        cache_read=price.input if price.cache_read is None else price.cache_read,
        cache_write=price.input * _CACHE_WRITE_MARKUP if price.cache_write is None else price.cache_write,
        output=price.output,
    )


def _listed(settings: ModelSettings) -> "ModelInfo | None":
    """The catalogue also matches by prefix, which would price a new "-pro" model as its cheaper sibling."""
    if not settings.url.startswith("https://"):
        return None
    from genai_prices.data_snapshot import get_snapshot

    wanted = settings.name.lower()
    for provider in get_snapshot().providers:
        if _serves(provider.api_pattern, settings) and (model := provider.find_model(wanted)):
            names = {model.id.lower(), *_names(model.match)}
            return model if {wanted, _DATED.sub("", wanted)} & names else None
    return None


def _serves(pattern: str, settings: ModelSettings) -> bool:
    """Some patterns stop short of the host's end, or of its top-level domain alone."""
    match = re.match(pattern, settings.url)
    if match is None:
        return False
    matched = match.group()
    return settings.host in matched or f"https://{settings.host.rpartition('.')[0]}." == matched


def _names(match: "MatchLogic") -> Iterator[str]:
    from genai_prices.types import ClauseEquals, ClauseOr, ClauseStartsWith

    if isinstance(match, ClauseOr):
        for clause in match.or_:
            yield from _names(clause)
    elif isinstance(match, ClauseEquals):
        yield match.equals.lower()
    elif isinstance(match, ClauseStartsWith):
        yield match.starts_with.lower()


def _published(model: "ModelInfo", service_tier: str = "") -> Tariff | None:
    from genai_prices.types import TieredPrices, calc_unit_price

    def rates(prompt_tokens: int, at: datetime) -> Rates:
        prices = model.get_prices(at, {"service_tier": service_tier} if service_tier else None)
        plain, read, write, output = (
            calc_unit_price(getattr(prices, f"{kind}_mtok"), 1, prompt_tokens, 1)
            for kind in ("input", "cache_read", "cache_write", "output")
        )
        return Rates(plain, read or plain, write or plain, output)

    lists: list[ModelPrice] = [c.prices for c in model.prices] if isinstance(model.prices, list) else [model.prices]
    if not lists or any(getattr(prices, charge) for prices in lists for charge in _OTHER_CHARGES):
        return None
    today = rates(1, datetime.now(UTC))
    if not (today.input and today.output):
        return None
    tiered = [price for prices in lists for price in vars(prices).values() if isinstance(price, TieredPrices)]
    return Tariff(rates, tuple({tier.start for price in tiered for tier in price.tiers}), timed=len(lists) > 1)
