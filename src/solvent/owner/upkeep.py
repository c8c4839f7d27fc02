"""What erase and prune do to the owner's tables."""

from solvent.owner import word_filters
from solvent.store.upkeep import OnErase, OnPrune
from solvent.store.venture import Venture


class Prune(OnPrune):
    def dropped(self, venture: Venture) -> None:
        word_filters.forget(venture)  # they could confirm a guess at a dropped word, and are made again


FEATURE = [Prune(), OnErase(impersonal=["tokens", "tallies", "sieves"])]
