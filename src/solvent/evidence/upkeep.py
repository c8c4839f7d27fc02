"""What erase, prune and a corrected clock must know of the funnel and the journal."""

from collections.abc import Iterator

from solvent.evidence import marks
from solvent.evidence.journal import files
from solvent.store.upkeep import OnClockSetBack, OnErase, OnPrune
from solvent.store.venture import Venture


class Erase(OnErase):
    def not_searched(self, venture: Venture) -> Iterator[str]:
        if (venture.folder.state / "journal.git").exists():
            yield "The history of the published journal was not searched."


class Prune(OnPrune):
    def bodies(self, venture: Venture, days: int) -> list[tuple[str, bool]]:
        return [(body, True) for body in marks.bodies(venture)]


FEATURE = [Erase(), Prune(), OnClockSetBack(lambda venture, _: files.reopen_days(venture))]
