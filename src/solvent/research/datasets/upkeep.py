"""`erase` leaves datasets as they are, and says so."""

from solvent.research.datasets import catalog
from solvent.store.upkeep import NotBackedUp, OnClockSetBack, OnErase
from solvent.store.venture import Venture


class Erase(OnErase):
    def not_searched(self, venture: Venture) -> list[str]:
        return ["Datasets were not searched."] if catalog.last_id(venture) else []


FEATURE = [
    Erase(impersonal=["observations"]),
    NotBackedUp(r"datasets/\.[^/]*"),
    OnClockSetBack(lambda venture, _: catalog.set_back(venture)),
]
