"""Sorts a provider's error by what it says. The same cause comes under many HTTP statuses, 200 among them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from solvent.models.usage import Fault, FaultKind, Usage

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
# Something in front of the model gave up waiting, and the model may have carried on.
_GATEWAY_TIMEOUTS = (504, 524)


def refusal(status: int, error: Any, headers: Mapping[str, str], usage: Usage | None) -> Fault:
    """`error` is the body's `error` member, or else the whole body."""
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
