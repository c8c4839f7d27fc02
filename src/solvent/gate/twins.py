"""A twin is an action of unknown outcome that is about the same thing as a call, which may therefore repeat it.

A new call asks, with a warning on its card. A request whose card has no such warning waits until the twin is settled.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.gate import alerts, features, requests, unfinished
from solvent.gate.action import Action, Call, Caller
from solvent.store.database import Row
from solvent.store.venture import Venture
from solvent.venture import wakes

_WAITS = "Say whether action"


def of(action: Action[Any], call: Call[Any]) -> list[Row]:
    """One that is still under way counts only if it is the very same."""
    if not action.has_effect:
        return []
    rows = call.venture.store.all("SELECT * FROM actions WHERE state IN ('started', 'unknown') ORDER BY id")
    return [
        row
        for row in rows
        if row["fingerprint"] == action.fingerprint(call)
        or (row["state"] == "unknown" and _about(call.venture, row["name"], row) & action.about(call))
    ]


def _about(venture: Venture, name: str, stored: Mapping[str, Any]) -> set[str]:
    action = features.actions(venture).get(name)
    if action is None or not action.has_effect:
        return set()
    try:
        args = action.args.model_validate(stored["args"])
        return action.about(Call(venture, Caller(stored["agent"]), args, stored["frozen"]))
    except (ValidationError, SolventError):  # such as after an erasure
        return set()


def is_overtaken(action: Action[Any], call: Call[Any]) -> bool:
    """Whether a later action about the same thing has been done, which finishing this one could undo or repeat."""
    sql = "SELECT * FROM actions WHERE id > ? AND key <> ? AND state = 'done' AND name <> 'model'"
    later = call.venture.store.all(sql, call.id, call.key)
    return any(_about(call.venture, row["name"], row) & action.about(call) for row in later)


def warnings(action: Action[Any], call: Call[Any]) -> str:
    """For the head of a new card."""
    return "".join(f"{_warning(row)}\n" for row in of(action, call))


def _warning(row: Row) -> str:
    return f"Careful: action {unfinished.title(row)} may already have happened, and this may repeat it."


def awaited(action: Action[Any], call: Call[Any]) -> list[str]:
    """What a request must wait for, worded as for `Action.missing`."""
    if call.request is None:
        return []
    request = requests.get(call.venture, call.request)
    return [
        f"{_WAITS} {unfinished.title(row)} happened, since this may repeat it: "
        f"`solvent resolve {row['id']} --happened` or `--did-not-happen`."
        for row in of(action, call)
        # The order of events too, since an agent could write the warning's words into a card beforehand.
        if _warning(row) not in request.card or request.seq < (row["ended_seq"] or 0)
    ]


def _waiting_like(action: Action[Any], call: Call[Any]) -> Iterator[requests.Request]:
    for request in requests.in_state(call.venture, "pending", "approved"):
        if request.id != call.request and _about(call.venture, request.action, vars(request)) & action.about(call):
            yield request


def mark_requests(action: Action[Any], call: Call[Any]) -> None:
    """This action's outcome has become unknown, or known: the requests like it say what they now wait for."""
    venture = call.venture
    for request in _waiting_like(action, call):
        waits = awaited(*requests.call_of(venture, request))
        rest = [item for item in request.missing if not item.startswith(_WAITS)]
        venture.store.update("requests", request.id, missing=rest + waits)


def void_requests(action: Action[Any], call: Call[Any]) -> None:
    """It happened after all, which nobody knew when the requests like it were made."""
    why = f"action {call.id}, which it may repeat, did happen."
    for request in _waiting_like(action, call):
        requests.withdraw(call.venture, request, "void", f"{why} Ask again if it is still wanted.")
        wakes.wake(call.venture, request.agent, "a decision", by=SOLVENT)
        if request.state == "approved":
            alerts.send(call.venture, "request_failed", f"Request {request.id} was approved but is void: {why}")
