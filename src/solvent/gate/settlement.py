"""After the effect: the receipt, the cost and the release of the hold commit together."""

from contextlib import suppress
from typing import Any, Literal

from solvent.books import accounts, holds, ledger, programs
from solvent.books.ledger import Entry
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import clip, line
from solvent.gate import action_records, alerts, approvals, digest, news, policy, requests, twins, unfinished, writes
from solvent.gate.action import Action, Call, Failed, Outcome, Receipt
from solvent.gate.events import ActionFailed, ActionHalted, LookupFailed


def done(
    action: Action[Any], call: Call[Any], receipt: Receipt, *, announce: bool = False, again: bool = False
) -> Outcome:
    with call.venture.store.write(flush=action.has_effect or call.caller.holder is None):
        if _settle(action, call, "done", receipt, again=again):
            action.record(call, receipt)
            if announce:
                _announce(action, call)
    return Outcome("done", receipt.text, call.id, receipt)


def _announce(action: Action[Any], call: Call[Any]) -> None:
    """At once if a rule says `announce`, or the action always does. What a grant or an order allowed is routine."""
    venture, agent, card = call.venture, call.caller.agent, clip(action.card(call), 1500)
    if policy.usual(venture, action) == "announce":
        alerts.send(venture, "announce", f"{agent} did {action.name}.\n\n{card}")
    else:
        digest.note(venture, f"{agent}: {action.gist(call)}")


def _is_news(action: Action[Any], call: Call[Any]) -> bool:
    """Whether to announce an outcome that was looked up later, when the policy's ruling is no longer at hand."""
    return call.request is None and policy.usual(call.venture, action) != "allow"


def failed(action: Action[Any], call: Call[Any], error: Failed) -> Outcome:
    cost = call.held if error.cost is None else error.cost
    receipt = Receipt(str(error), cost=cost, estimated=error.cost is None, standing="observed")
    venture, kept = call.venture, call.request is not None and (error.temporary or error.mendable)
    made = unfinished.made(venture, call.key) if action.has_effect else {}
    if made and not kept:
        with suppress(SolventError):  # what is left is not public, and the failure itself is what matters
            action.clear(call, made)
    with venture.store.write():
        if made and kept:
            unfinished.halt(venture, call.key)  # the next try goes on from there
        _settle(action, call, "failed", receipt, again=kept)
        if error.mendable and (kept or action.has_effect):
            then = f" Request {call.request} stays approved, and runs once that is mended." if kept else ""
            alerts.notice(venture, approvals.mend_key(action.name), f"{action.name} cannot run. {error}{then}")
            if kept:
                return Outcome("waiting", f"It had no effect. {error}{then}", call.request, error=error)
    return Outcome("failed", f"Failed, with no effect: {error}", call.id, error=error)


def halted(action: Action[Any], run: writes.Run, receipt: Receipt | None, *, announce: bool) -> Outcome:
    """A stop came before one of its steps. `recovery` finishes or clears it on resume."""
    call, error = run.call, writes.Halted()
    if not action.has_effect:
        return done(action, call, receipt, announce=announce) if receipt else failed(action, call, error)
    if receipt is None and run.wrote:
        if not action.resumable:
            return unknown(action, call, "a stop came after it had begun")
        # Nothing of it is still on its way, so "absent" can be believed at once.
        found = look_up(action, call)
        receipt = found if isinstance(found, Receipt) else None
    if receipt and not receipt.partial:
        return done(action, call, receipt, announce=announce)
    with call.venture.store.write():
        unfinished.halt(call.venture, call.key)
        call.venture.log.append(ActionHalted(id=call.id, action=action.name), shift=call.caller.shift)
        if receipt:
            return done(action, call, receipt, announce=announce, again=True)
        text = f"{error} Do not repeat it: you will be told what becomes of it."
        _settle(action, call, "failed", Receipt(text, standing="observed"), again=True)
    return Outcome("failed", text, call.id, error=error)


def unknown(action: Action[Any], call: Call[Any], error: BaseException | str) -> Outcome:
    """It may have happened and may have been billed, so it is charged its hold and never repeated blindly."""
    cause = line(str(error) if isinstance(error, SolventError | str) else f"{type(error).__name__}: {error}", 400)
    # "Absent" is not believed yet: the service may still be working on it.
    if isinstance(found := look_up(action, call), Receipt):
        return done(action, call, found, announce=_is_news(action, call))
    if not action.has_effect:
        return failed(action, call, Failed(cause, cost=None))
    text = f"The outcome of {action.name} is unknown ({cause}). It may have happened: do not repeat it."
    with call.venture.store.write():
        if _settle(action, call, "unknown", Receipt(text, cost=call.held, estimated=True, standing="observed")):
            twins.mark_requests(action, call)
            alerts.notice(
                call.venture,
                f"unknown:{call.id}",
                f"Nobody knows whether action {call.id} ({action.name}) happened: "
                f"{line(action.gist(call), 160).rstrip('.')}. {cause.rstrip('.')}.",
                fix=f"When you know, say so: `solvent resolve {call.id} --happened | --did-not-happen`.",
            )
    return Outcome("unknown", text, call.id)


def look_up(action: Action[Any], call: Call[Any]) -> Receipt | Literal["absent"] | None:
    try:
        return action.look_up(call)
    except Exception as error:  # the service is still out of reach, and a chore will ask again
        call.venture.log.append(LookupFailed(id=call.id), body=line(repr(error), 400))
        return None


def resolve(action: Action[Any], call: Call[Any], found: Receipt | Literal["absent"], *, by: str) -> None:
    """An unknown outcome has become known."""
    venture = call.venture
    with venture.store.write():
        if isinstance(found, Receipt):
            known = _settle(action, call, "done", found, by=by)
            if known:
                action.record(call, found)
                twins.void_requests(action, call)
                if by != OWNER and _is_news(action, call):
                    _announce(action, call)
        else:
            known = _settle(action, call, "failed", Receipt("It did not happen."), by=by)
            twins.mark_requests(action, call)
        alerts.clear(venture, f"unknown:{call.id}")
        if known and call.request is None:
            result = f"It happened. {found.text}" if isinstance(found, Receipt) else "It did not happen."
            which = f"{call.id} ({action.name}, {line(action.card(call), 160)})"
            news.post(venture, call.caller.agent, f"The outcome of action {which} is known. {result}")


def _settle(
    action: Action[Any],
    call: Call[Any],
    state: Literal["done", "failed", "unknown"],
    receipt: Receipt,
    *,
    again: bool = False,
    by: str | None = None,
) -> bool:
    """False if it was settled already. An unknown outcome can be settled once more, which corrects its charge."""
    venture, caller = call.venture, call.caller
    with venture.store.write():
        was = action_records.state_of(venture, call.id)
        if was not in ("started", "unknown") or was == state:
            return False
        holds.release(venture, call.id)
        cost = receipt.cost - (call.held if was == "unknown" else 0)
        event = getattr(action.events, state)(id=call.id, action=action.name, cost=cost, estimated=receipt.estimated)
        if again and call.request is not None and isinstance(event, ActionFailed):
            event = ActionFailed(**vars(event), put_off=True)
        data, actor, shift = receipt.data, by or caller.agent, caller.shift
        if cost:
            postings = ledger.transfer(cost, accounts.CASH, action.account)
            memo = f"{action.name}, for {action.program}" if action.program else action.name
            if action.program:
                programs.add(venture, venture.today(), action.program, cost)
            entry = Entry(memo, postings, agent=caller.agent, model=action.model, estimated=receipt.estimated)
            seq = ledger.post(
                venture, event, entry, data, actor=actor, standing=receipt.standing, shift=shift, body=receipt.text
            )
        else:
            seq = venture.log.append(
                event, data, actor=actor, standing=receipt.standing, shift=shift, body=receipt.text
            )
        result = "" if action.internal else clip(receipt.text, 600)
        action_records.change(venture, call.id, state=state, result=result, receipt=dict(receipt.data), ended_seq=seq)
        if state == "done" and (action.has_effect or call.request is not None):
            alerts.clear(venture, approvals.mend_key(action.name))
        if action.has_effect and state != "unknown":
            unfinished.end(venture, call.key, done=state == "done" and not again)
        if call.request is not None and again:
            requests.change(venture, call.request, state="approved", result=result)
        elif call.request is not None:
            approvals.conclude(venture, call.request, state, clip(receipt.text, 4000), by=by)
    return True
