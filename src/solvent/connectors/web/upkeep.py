"""A kept page is pruned once it is too old to bear out a claim."""

from datetime import timedelta

from solvent.connectors.web import kept_pages
from solvent.store.upkeep import OnClockSetBack, OnPrune
from solvent.store.venture import Venture


class Prune(OnPrune):
    def bodies(self, venture: Venture, days: int) -> list[tuple[str, bool]]:
        stale = venture.now() - timedelta(days=max(days, venture.settings.claims.fresh_days))
        return [(body, fetched_at >= stale) for body, fetched_at in kept_pages.bodies(venture).items()]


FEATURE = [Prune(), OnClockSetBack(past={"pages": ["fetched_at"]})]
