"""Why a model gave no reply. One `Fault` goes from the provider, or the gate, to the end of the shift."""

from dataclasses import dataclass
from typing import Literal, get_args

from solvent.gate import gate
from solvent.gate.action import Failed, Outcome
from solvent.gate.stop import Stopped
from solvent.models.usage import Usage
from solvent.venture import life

Outage = Literal["no_credit", "no_access", "transient", "timeout", "unusable", "rejected"]
"""The model is down, unless a retry succeeds."""
Refusal = Literal["stopped", "ended", "out_of_money", "daily_limit", "shift_limit", "cap", "too_tight"]
"""The gate did not let the request through. Waiting does not help with a limit that is `too_tight`."""
Spoiled = Literal["malformed", "filtered"]
"""One reply was lost, to a tool call that the server could not parse or to a content filter. The next may be fine."""
FaultKind = Outage | Refusal | Spoiled | Literal["context_full", "cancelled", "edited", "failed"]
OUTAGES = get_args(Outage)
SPOILED = get_args(Spoiled)


@dataclass(eq=False)
class Fault(Failed):
    """It is returned in place of a reply, and raised only to pass through the gate."""

    kind: FaultKind
    reason: str
    maybe_billed: bool = False
    """False only when the provider refused the request or never got it."""
    usage: Usage | None = None
    retry_after_s: float | None = None
    rate_limited: bool = False
    token_rate: bool = False
    """The limit is on a minute's tokens, so a smaller request might pass."""
    token_limit: int = 0
    """The most that one request may hold, its output cap included, if the provider said."""
    impossible_usage: bool = False
    cost: int | None = 0

    def __post_init__(self) -> None:
        super().__init__(self.reason, cost=self.cost)


def from_gate(outcome: Outcome) -> Fault:
    """For a request that failed, but not at the provider."""
    error = outcome.error
    if isinstance(error, Stopped | life.Ending):
        return Fault("stopped" if isinstance(error, Stopped) else "ended", str(error))
    if not isinstance(error, gate.OverLimit):
        return Fault("failed", outcome.text)
    if is_only_held(error):
        return Fault("failed", f"{error} The rest is held for other calls.")
    limit = error.limit
    if limit.name in ("budget", "cap"):
        return Fault("out_of_money" if limit.name == "budget" else "cap", str(error))
    if limit.spent == 0 or limit.name == "share":
        key = f"money.{limit.name}_limit (`solvent limits`)"
        key = "its share_percent in solvent.toml" if limit.name == "share" else key
        return Fault("too_tight", f"{error} It cannot work until you raise {key}, or add funds.")
    return Fault("shift_limit" if limit.name == "shift" else "daily_limit", str(error))


def is_only_held(error: Exception | None) -> bool:
    """Whether a call was refused for money that other calls hold, and have not spent."""
    return isinstance(error, gate.OverLimit) and error.needed <= error.limit.left + error.limit.held
