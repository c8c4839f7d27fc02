"""Whether a failed request is sent again, and after how long."""

from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

from solvent.core.back_off import back_off
from solvent.models.faults import Fault

_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=1), timedelta(seconds=30)
_JITTER = 0.25
_MOST_JITTER_S = 5


@dataclass(frozen=True)
class Patience:
    limit_s: float
    """How long faults are ridden out."""
    hinted_limit_s: float
    """How far a provider's own hint may stretch that."""
    billed_tries: int


IN_A_SHIFT = Patience(300, 900, 3)
WITH_A_FALLBACK = Patience(60, 120, 3)
BRIEF = Patience(3, 10, 2)
"""For a caller that someone is waiting on, and for a model that is known to be down."""


@dataclass
class Retries:
    """Of one request."""

    dice: Random = field(default_factory=Random)
    waited_s: float = 0
    billed: int = 0
    _failures: int = 0
    _rejected: bool = False

    def wait_after(self, fault: Fault, patience: Patience) -> float | None:
        """Seconds, or None to give up."""
        self.billed += fault.maybe_billed
        if fault.kind == "rejected" and not self._rejected:
            self._rejected = True  # it may be one bad generation, in words that are not known here
        elif fault.kind not in ("transient", "unusable"):
            return None
        hint_s, left_s = fault.retry_after_s or 0, patience.limit_s - self.waited_s
        if self.billed >= patience.billed_tries or left_s <= 0 or self.waited_s + hint_s > patience.hinted_limit_s:
            return None
        wait_s = max(hint_s, min(back_off(_FIRST_WAIT, self._failures, _LONGEST_WAIT).total_seconds(), left_s))
        wait_s += self.dice.uniform(0, min(wait_s * _JITTER, _MOST_JITTER_S))
        self._failures += 1
        self.waited_s += wait_s
        return wait_s
