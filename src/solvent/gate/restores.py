"""A restored venture has forgotten some of what it did. So each effect asks, until one like it has been approved."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from solvent.core.errors import SolventError
from solvent.core.events import Event
from solvent.gate import action_records, requests
from solvent.gate.action import Action, Call
from solvent.store.venture import Venture
from solvent.venture.events import Restored


def latest(venture: Venture) -> Event | None:
    return next(iter(venture.log.events(kinds=[Restored], last=1)), None)


def warning(action: Action[Any], call: Call[Any]) -> str:
    """For the card of the first such action in its scope, such as the first mail to a person. Otherwise empty."""
    if not action.has_effect or (restore := latest(call.venture)) is None:
        return ""
    if not action.available(call.venture, call.caller.agent):
        return ""  # a write through the proxy cannot wait, so the request for its host's grant has the warning
    # By the request, since one that was approved before the backup may be settled after the restore.
    scope, asked_since = action.scope(call), {request.id for request in requests.after(call.venture, restore.seq)}
    for done in action_records.find(call.venture, action.name, states=["done"], ended_after=restore.seq):
        if done.request in asked_since:
            with suppress(ValueError, KeyError, TypeError, SolventError):  # erased
                if action.scope(replace(call, args=action.args.model_validate(done.args), frozen=done.frozen)) == scope:
                    return ""
    return caution(call.venture)


def caution(venture: Venture) -> str:
    """Empty if the venture was never restored."""
    if (restore := latest(venture)) is None:
        return ""
    made = venture.local(Restored.of(restore).made_at)
    return (
        f"Careful: the venture was restored from a backup of {made}, and does not know all that happened after that. "
        "This may be a repeat, or unwanted."
    )
