"""Requests that time has overtaken. One that a newer version replaces is void; one whose card is no longer true asks
again."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any
from uuid import uuid4

from solvent.core.errors import SolventError
from solvent.gate import features, requests, twins
from solvent.gate.action import Action, Call, Caller
from solvent.gate.requests import Request
from solvent.store.venture import Venture
from solvent.venture import charter


def review(venture: Venture, only: int | None = None) -> None:
    """Before an approval, do it outside that transaction, so that the fresh request outlives the refusal."""
    if venture.is_record:
        return
    with venture.store.write():
        for request, action, call in _open(venture):
            if only in (None, request.id):
                close(action, call, request)


def close(action: Action[Any], call: Call[Any], request: Request) -> Request | None:
    """If it is outdated, voids it and gives what now stands for it: the fresh request, or else itself."""
    venture = call.venture
    if request.state not in ("pending", "approved"):
        return None
    if _void_if_replaced(action, call, request):
        return requests.get(venture, request.id)
    try:
        # While something is missing it cannot run, and the card may be about to change once more.
        changed = "" if action.missing(call) else _change(action, call, request)
    except SolventError:
        return None  # the action's own check refuses it, and says why
    if not changed:
        return None
    again = replace(call, caller=Caller(request.agent, request.shift), key=uuid4().hex, request=None)
    fresh = requests.add(action, again, [], twins.warnings(action, again), instead_of=(request, changed))
    why = f"{changed} since its card was made, so request {fresh.id} asks the owner again."
    requests.withdraw(venture, request, "void", why, carried_on=True)
    return fresh


def with_fixed_settings(venture: Venture) -> Venture:
    """The same connection, with settings that another thread cannot refresh between the comparison and the effect."""
    fixed = copy(venture)
    fixed.store, fixed.log, fixed.settings = venture.store, venture.log, venture.settings
    return fixed


def void_replaced(action: Action[Any], call: Call[Any]) -> None:
    """In the transaction in which this call became a request, or started."""
    if subject := action.subject(call):
        for request, other, waiting in _open(call.venture):
            if other.subject(waiting) == subject:
                _void_if_replaced(other, waiting, request)


def void_about(venture: Venture, subject: str, why: str) -> None:
    for request, action, call in _open(venture):
        if action.subject(call) == subject:
            requests.withdraw(venture, request, "void", why)


def _open(venture: Venture) -> Iterator[tuple[Request, Action[Any], Call[Any]]]:
    for request in requests.in_state(venture, "pending", "approved"):
        try:
            action, call = requests.call_of(venture, request)
        except (SolventError, ValueError):
            continue  # its action is gone or takes other arguments, so it cannot run
        yield request, action, call


def _void_if_replaced(action: Action[Any], call: Call[Any], request: Request) -> bool:
    venture, subject = call.venture, action.subject(call)
    if not subject:
        return False
    asked = "SELECT 'request' AS kind, id, action AS name, agent, args, frozen FROM requests WHERE id > ?"
    # One that a stop cut short runs again under its key, and is as old as its first try.
    unasked = (
        "SELECT 'action' AS kind, id, name, agent, args, frozen FROM actions WHERE name = ? AND started_at >= ? "
        "AND request IS NULL AND state <> 'failed' "
        "AND NOT EXISTS (SELECT 1 FROM actions tried WHERE tried.key = actions.key AND tried.ended_seq < ?)"
    )
    kin = {name: it for name, it in features.actions(venture).items() if type(it).subject is not Action.subject}
    later = venture.store.all(f"{asked} AND state NOT IN ('rejected', 'expired', 'void') ORDER BY id DESC", request.id)
    later += [row for name in kin for row in venture.store.all(unasked, name, request.created_at, request.seq)]
    for row in later:
        if (other := kin.get(row["name"])) and _subject(venture, other, row) == subject:
            why = f"it is an older version of {subject}, and {row['kind']} {row['id']} replaces it."
            requests.withdraw(venture, request, "void", why)
            return True
    return False


def _subject(venture: Venture, action: Action[Any], row: dict[str, Any]) -> str:
    try:
        return action.subject(
            Call(venture, Caller(row["agent"]), action.args.model_validate(row["args"]), row["frozen"])
        )
    except ValueError:  # erased
        return ""


def _change(action: Action[Any], call: Call[Any], request: Request) -> str:
    """What differs from the card, or nothing."""
    venture, shown = call.venture, request.shown
    terms = venture.store.clean(dict(action.terms(call)))
    reworded = not request.card.endswith(venture.store.clean(action.card(call)))
    if action.amount(call) != request.amount:
        return "the amount changed"
    if shown is None:  # stored before terms were kept, so any edit may have touched them
        return "the settings changed" if (terms or reworded) and _edited_since(venture, request.seq) else ""
    if names := [name for name, value in shown["terms"].items() if terms.get(name) != value]:
        return f"{', '.join(map(repr, names))} changed"
    # A card may also tell of passing things, such as the time, which are no reason to ask again.
    return "the settings changed" if reworded and shown["settings"] != requests.settings_digest(venture) else ""


def _edited_since(venture: Venture, seq: int) -> bool:
    charter.record_edits(venture)
    edits = venture.log.events(after=seq, kinds=("owner.intervened",))
    return any(edit.data.get("what") == "settings" for edit in edits)
