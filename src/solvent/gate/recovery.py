"""Actions outside the flow of a shift: approved requests, and those that a crash or a stop left open."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from solvent.books import accounts
from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.core.validation import Args
from solvent.gate import alerts, features, gate, news, requests, settlement, twins, unfinished, writes
from solvent.gate.action import Action, Call, Caller, Failed, NotYet, Outcome, Receipt
from solvent.gate.stop import Stopped, is_stopped
from solvent.gate.workers import last_stop
from solvent.store.database import Row
from solvent.store.venture import Venture
from solvent.venture import shifts

SETTLING_TIME = timedelta(minutes=5)
"""Before this, a service's "I have no such thing" may only mean that it is still working on it."""


class _Unlisted(Action[Args]):
    """Stands for an action that no feature lists: a model call, or one whose connector has since been removed."""

    args = Args

    def __init__(self, row: Row) -> None:
        self.name = row["name"]
        if self.name == "model":
            self.kind, self.account, self.model = "model", accounts.MODELS, row["frozen"]["model"]
            self.has_effect = False

    def run(self, call: Call[Args]) -> Receipt:
        raise Failed(f"{self.name} is not configured.")


def _restore(venture: Venture, row: Row) -> tuple[Action[Any], Call[Any]]:
    action = features.actions(venture).get(row["name"])
    args = action.args.model_validate(row["args"]) if action else Args()
    caller = Caller(row["agent"], row["shift"])
    return action or _Unlisted(row), Call(
        venture, caller, args, row["frozen"], row["key"], row["request"], row["id"], row["held"]
    )


def settle_interrupted(venture: Venture, shift: int | None) -> None:
    """Only with the lock that the shift's, or the approved requests', last worker must have held."""
    for row in venture.store.all("SELECT * FROM actions WHERE state IN ('started', 'unknown')"):
        if row["state"] == "started" and row["shift"] == shift:
            settlement.in_doubt(*_restore(venture, row), "Solvent was interrupted while it ran")


def release_dead_holds(venture: Venture) -> None:
    """Settles what dead workers were holding, so that the living do not wait for money that nobody will give back."""
    for shift in shifts.all_open(venture):
        if shift.state == "running" and not shifts.is_worked(venture, shift):
            with shifts.lease(venture, shift.agent, attempts=1) as dead:
                if dead:
                    settle_interrupted(venture, shift.id)


def look_up_unknown(venture: Venture) -> None:
    for row in venture.store.all("SELECT * FROM actions WHERE state IN ('started', 'unknown')"):
        if row["state"] == "unknown" and row["started_at"] + SETTLING_TIME <= venture.now():
            action, call = _restore(venture, row)
            if (found := settlement.look_up(action, call)) is not None:
                settlement.resolve(action, call, found, by=SOLVENT)


def resolve_by_owner(venture: Venture, action_id: int, *, happened: bool) -> None:
    row = venture.store.one("SELECT * FROM actions WHERE id = ? AND state = 'unknown'", action_id)
    if row is None:
        raise SolventError(f"Action {action_id} has no unknown outcome.", "`solvent status` lists those that have.")
    action, call = _restore(venture, row)
    found = settlement.look_up(action, call) if happened else None
    confirmed = found if isinstance(found, Receipt) else Receipt("The owner confirms it.", cost=call.held)
    settlement.resolve(action, call, confirmed if happened else "absent", by=OWNER)


def carry_out_approved(venture: Venture) -> dict[int, Outcome]:
    """By request. One that cannot run yet stays approved, and is tried again. So is what a stop cut short."""
    outcomes: dict[int, Outcome] = {}
    while not (is_stopped(venture.folder) or venture.is_record):
        if not (requests.in_state(venture, "approved", "running") or _cut_short(venture)):
            break
        stop = last_stop(venture)
        with locks.waiting_for(venture.folder.lock("approved")):
            settle_interrupted(venture, None)
            requests.expire(venture)
            outcomes |= {request.id: _carry_out(venture, request) for request in requests.in_state(venture, "approved")}
            for row in _cut_short(venture):
                _finish_or_clear(venture, row)
        if last_stop(venture) == stop:
            break
    return outcomes


def carry_on(venture: Venture) -> None:
    """After a resume. A process that a slow service still holds goes round again by itself, and is not waited for."""
    if not locks.is_held(venture.folder.lock("approved")):
        carry_out_approved(venture)


def _cut_short(venture: Venture) -> list[Row]:
    """By a stop, and neither under way again nor a request that may yet run."""
    rows = [row for row in unfinished.rows(venture) if row["halted"] and row["state"] in ("done", "failed")]
    waiting = {request.key for request in requests.in_state(venture, "pending", "approved")} if rows else set()
    return [row for row in rows if row["key"] not in waiting]


def _finish_or_clear(venture: Venture, row: Row) -> None:
    """What ran unasked and is half done passes the gate again. What then cannot be finished is cleared."""
    if is_stopped(venture.folder):
        return
    action, call = _restore(venture, row)
    which = f"Action {unfinished.title(row)} was cut short by a stop."
    if not venture.store.one("SELECT id FROM requests WHERE key = ?", call.key):
        if row["left_behind"] and not twins.is_overtaken(action, call):
            outcome = gate.perform(action, replace(call, caller=Caller(call.caller.agent), id=0, held=0))
            if isinstance(outcome.error, Stopped | writes.Halted):
                return
            news.post(venture, call.caller.agent, f"{which} It was taken up again. {outcome.text}", wake="a resume")
            if outcome.state not in ("refused", "failed"):
                return
        else:
            text = f"{which} It was not finished: do it again if it is still wanted."
            news.post(venture, call.caller.agent, text, wake="a resume")
    left = row["left_behind"]
    try:
        if left and not venture.store.one("SELECT id FROM actions WHERE key = ? AND state = 'done'", call.key):
            action.clear(call, unfinished.made(venture, call.key))
    except SolventError as error:
        alerts.send(venture, "unfinished", f"{which} What it left could not be cleared ({left}). {error}")
    with venture.store.write():
        unfinished.end(venture, call.key, done=True)
        venture.log.append("action.dropped", {"id": call.id, "action": action.name})


def _carry_out(venture: Venture, request: requests.Request) -> Outcome:
    try:
        action, call = requests.call_of(venture, request)
    except SolventError as error:
        return Outcome("waiting", str(error), request.id)
    outcome = gate.perform(action, call)
    if outcome.state == "refused" and not isinstance(outcome.error, Stopped | NotYet):
        with venture.store.write():
            if requests.get(venture, request.id).state == "approved":
                requests.conclude(venture, request.id, "failed", outcome.text)
    return outcome
