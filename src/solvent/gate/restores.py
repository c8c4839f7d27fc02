"""A restored venture has forgotten some of what it did. So each effect asks, until one like it has been approved."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from solvent.core.errors import SolventError
from solvent.core.events import Event
from solvent.gate.action import Action, Call
from solvent.store.venture import Venture

RESTORED = "venture.restored"


def latest(venture: Venture) -> Event | None:
    seq = venture.store.value("SELECT seq FROM events WHERE kind = ? ORDER BY seq DESC LIMIT 1", RESTORED)
    return venture.log.event(seq) if seq else None


def warning(action: Action[Any], call: Call[Any]) -> str:
    """For the card of the first such action in its scope, such as the first mail to a person. Otherwise empty."""
    if not action.has_effect or (restore := latest(call.venture)) is None:
        return ""
    if not action.available(call.venture, call.caller.agent):
        return ""  # a write through the proxy cannot wait, so the request for its host's grant has the warning
    # By the request, since one that was approved before the backup may be settled after the restore.
    sql = (
        "SELECT actions.args, actions.frozen FROM actions JOIN requests ON requests.id = request "
        "WHERE name = ? AND requests.seq > ? AND actions.state = 'done' ORDER BY actions.id DESC"
    )
    scope = action.scope(call)
    for row in call.venture.store.all(sql, action.name, restore.seq):
        with suppress(ValueError, KeyError, SolventError):  # erased
            if action.scope(replace(call, args=action.args.model_validate(row["args"]), frozen=row["frozen"])) == scope:
                return ""
    return caution(call.venture)


def caution(venture: Venture) -> str:
    """Empty if the venture was never restored."""
    if (restore := latest(venture)) is None:
        return ""
    made = venture.local(datetime.fromisoformat(restore.data["made_at"]))
    return (
        f"Careful: the venture was restored from a backup of {made}, and does not know all that happened after that. "
        "This may be a repeat, or unwanted."
    )
