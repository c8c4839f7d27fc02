"""What the owner lets each app spend on models in a day. It belongs to the site, so a rollback does not change it."""

from solvent.store.facts import Fact
from solvent.store.venture import Venture

_DAILY = Fact[int]("app_allowance", 0)


def of(venture: Venture, site: str) -> int:
    return _DAILY.of(site).get(venture)


def give(venture: Venture, site: str, amount: int) -> None:
    _DAILY.of(site).put(venture, amount)
