"""Why a model gave no reply. One `Fault` goes from the provider, or the gate, to the end of the shift."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from solvent.gate import gate
from solvent.gate.action import Failed, Outcome
from solvent.gate.stop import Stopped
from solvent.models.usage import Usage
from solvent.venture import life

Outage = Literal["no_credit", "no_access", "transient", "timeout", "unusable", "rejected"]
"""The model is down, unless a retry succeeds."""
Refusal = Literal["stopped", "ended", "out_of_money", "daily_limit", "shift_limit", "cap", "too_tight"]
"""The gate did not let the request through. Waiting does not help with a limit that is `too_tight`."""
FaultKind = Outage | Refusal | Literal["context_full", "cancelled", "failed"]
OUTAGES = get_args(Outage)

_LONGEST_REASON = 300
_IN_FLIGHT_BUDGET = "openrouter_in_flight_budget"
# The first match wins. Codes come before prose, because a rate limit's message often links to a billing page.
_SIGNS: tuple[tuple[FaultKind, str], ...] = (
    ("transient", _IN_FLIGHT_BUDGET),
    (
        "no_credit",
        r"insufficient[_ ](quota|balance|credit|funds)|credit[_ ]balance|spend[_ ]limit|usage[_ ]limit|billing_error"
        r"|exceeded_current_quota|out of credits|requires more credits|payment required",
    ),
    ("transient", r"rate[_ ]limit|overloaded|slow_down|too[_ ]many[_ ]requests"),
    (
        "context_full",
        r"context[_ ](length|window|size|limit|overflow)|prompt is too long|model token limit|request_too_large",
    ),
    ("no_credit", r"exceeded your current quota|\bcredits\b"),
    ("no_access", r"api[_ -]key|authentication_error|permission_error|model_not_found|account_deactivated"),
    ("no_access", r"unauthori[sz]ed|forbidden|suspended"),
    ("transient", r"server_error"),
)
_BY_STATUS: dict[int, FaultKind] = {
    200: "unusable",
    401: "no_access",
    402: "no_credit",
    403: "no_access",
    404: "no_access",
    408: "transient",
    409: "transient",
    413: "context_full",
    429: "transient",
}
# A proxy before the model gave up waiting, and the model may have carried on.
_GATEWAY_TIMEOUTS = (504, 524)


@dataclass(eq=False)
class Fault(Failed):
    """It is returned in place of a reply, and raised only to pass through the gate."""

    kind: FaultKind
    reason: str
    maybe_billed: bool = False
    """False only when the provider refused the request or never got it."""
    usage: Usage | None = None
    retry_after_s: float | None = None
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
        key = "its share_percent" if limit.name == "share" else f"money.{limit.name}_limit"
        return Fault("too_tight", f"{error} It cannot work until you raise {key} in solvent.toml, or add funds.")
    return Fault("shift_limit" if limit.name == "shift" else "daily_limit", str(error))


def is_only_held(error: Exception | None) -> bool:
    """Whether a call was refused for money that other calls hold, and have not spent."""
    return isinstance(error, gate.OverLimit) and error.needed <= error.limit.left + error.limit.held


def from_provider(status: int, error: Any, headers: Mapping[str, str], usage: Usage | None) -> Fault:
    """Goes by what `error` says, since the same cause comes under many HTTP statuses, 200 among them."""
    details = error if isinstance(error, dict) else {}
    code = details.get("code")
    meant = int(str(code)) if status == 200 and re.fullmatch("[45][0-9][0-9]", str(code)) else status
    said = json.dumps(error).lower()[:4000]
    kind = next((kind for kind, sign in _SIGNS if re.search(sign, said)), None) or _by_status(meant)
    if meant == 402 and _IN_FLIGHT_BUDGET not in said:
        kind = "no_credit"
    message = " ".join(str(details.get("message") or error).split())[:_LONGEST_REASON]
    failed_midway = status == 200 and kind in ("transient", "timeout", "unusable")
    return Fault(
        kind,
        f"The provider answered {meant}: {message or 'no reason given'}",
        maybe_billed=usage is not None or failed_midway or kind == "timeout",
        usage=usage,
        retry_after_s=_retry_after_s(headers),
    )


def _by_status(status: int) -> FaultKind:
    if status in _GATEWAY_TIMEOUTS:
        return "timeout"
    return _BY_STATUS.get(status, "transient" if status >= 500 else "rejected")


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    seconds = headers.get("retry-after", "")
    return float(seconds) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds) else None
