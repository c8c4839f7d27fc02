"""A mission's reports are never pruned."""

from solvent.research.missions import record
from solvent.store.upkeep import OnClockSetBack, OnPrune
from solvent.store.venture import Venture


class Prune(OnPrune):
    def bodies(self, venture: Venture, days: int) -> list[tuple[str, bool]]:
        return [(body, True) for body in record.report_bodies(venture)]


FEATURE = [Prune(), OnClockSetBack(record.set_back, keeps=[record.MISSION.key])]
