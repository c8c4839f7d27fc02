"""Judges a commit by its diff. Its message and the names of its files count for nothing."""

from collections.abc import Sequence

from solvent.evidence.stalls.changes import FileChange
from solvent.evidence.stalls.content import ContentJudge, Gain
from solvent.evidence.stalls.verdicts import PROGRESS, SMALL_EDIT, Sign, Verdict

NOTHING_NEW = 0.6
"""Nine such commits make a stall. Fewer may be the bookkeeping after a piece of work, or its polishing."""


class DiffJudge:
    def __init__(self) -> None:
        self._content = ContentJudge()

    def see(self, changes: Sequence[FileChange]) -> Verdict:
        gains = self._content.see(changes)
        if (best := max(gains, default=Gain.NONE)) >= Gain.SLIGHT:
            return Verdict(PROGRESS if best is Gain.REAL else SMALL_EDIT)
        if gains and min(gains) is Gain.UNCLEAR:
            return Verdict(0)
        sign = Sign.REWROTE if changes else Sign.IDLE
        return Verdict(NOTHING_NEW, frozenset({sign}), tuple(change.path for change in changes[:5]))
