"""What waits for the owner. An approval is bound to one request's arguments, files and amount, and is used once."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, Literal

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import line
from solvent.gate import alerts, features, grants, news, restores
from solvent.gate.action import Action, Call, Caller
from solvent.store import gaps
from solvent.store.venture import Venture
from solvent.venture import life

State = Literal["pending", "approved", "running", "done", "failed", "unknown", "rejected", "expired", "void"]
MOST_PENDING = 20
"""For each agent, so that none can bury the owner."""
REMIND_AFTER = timedelta(days=1)
_USUAL_TOPICS = ("subject", "purpose", "question", "reason", "name", "title")


@dataclass(frozen=True)
class Request:
    id: int
    seq: int
    action: str
    agent: str
    shift: int | None
    key: str
    fingerprint: str
    args: dict[str, Any]
    frozen: dict[str, Any]
    amount: int | None
    card: str
    missing: list[str]
    state: State
    comment: str
    result: str
    created_at: datetime
    reminded_at: datetime
    expires_at: datetime
    decided_at: datetime | None
    shown: dict[str, Any] | None
    """What the card rested on: its `terms`, a digest of the `settings`, and whether it told of a `grant`."""
    title: str
    topic_field: str
    recipient_field: str
    """These three are the action's `title`, `topic` and `recipient`, kept so that a list loads no feature."""

    @property
    def topic(self) -> str:
        """The few words that tell it from other requests for the same action."""
        fields, names = self.frozen | self.args, [self.topic_field] if self.topic_field else _USUAL_TOPICS
        return str(next(filter(None, map(fields.get, names)), self.card))

    @property
    def recipient(self) -> str:
        return str(self.args.get(self.recipient_field, ""))


def get(venture: Venture, request_id: int) -> Request:
    if 0 < request_id < 2**62 and (row := venture.store.one("SELECT * FROM requests WHERE id = ?", request_id)):
        return Request(**row)
    raise SolventError(f"There is no request {request_id}.", "`solvent requests` lists what is waiting.")


def in_state(venture: Venture, *states: State) -> list[Request]:
    sql = f"SELECT * FROM requests WHERE state IN ({', '.join('?' * len(states))}) ORDER BY id"
    return [Request(**row) for row in venture.store.all(sql, *states)]


def pending(venture: Venture) -> list[Request]:
    return [request for request in in_state(venture, "pending") if not _overdue(venture, request)]


def after(venture: Venture, seq: int) -> list[Request]:
    """Those opened after an event, the newest first."""
    return venture.store.rows(Request, "SELECT * FROM requests WHERE seq > ? ORDER BY id DESC", seq)


def decided(venture: Venture, most: int, like: Request | None = None) -> list[Request]:
    """Those that no longer wait, the newest first. With `like`, only earlier ones for the same action."""
    test, values = ("AND action = ? AND id < ?", (like.action, like.id)) if like else ("", ())
    sql = f"SELECT * FROM requests WHERE state <> 'pending' {test} ORDER BY id DESC LIMIT ?"
    return venture.store.rows(Request, sql, *values, most)


def waiting_at(venture: Venture, moment: datetime) -> list[Request]:
    sql = (
        "SELECT * FROM requests WHERE created_at < ? AND COALESCE(decided_at, expires_at) >= ? "
        "AND (state = 'pending' OR state = 'expired' OR decided_at IS NOT NULL) ORDER BY id"
    )
    return venture.store.rows(Request, sql, moment, min(moment, venture.now()))


def count(venture: Venture) -> int:
    return int(venture.store.value("SELECT COUNT(*) FROM requests"))


def frozen_mentions(venture: Venture, text: str) -> bool:
    return bool(venture.store.value("SELECT id FROM requests WHERE CAST(frozen AS TEXT) LIKE ? LIMIT 1", f"%{text}%"))


def change(venture: Venture, request_id: int, **columns: object) -> None:
    venture.store.update("requests", request_id, **columns)


def move_deadlines(venture: Venture, step: timedelta) -> None:
    """The clock was put back by `step`. A term that began while it was ahead keeps its length."""
    sql = "SELECT * FROM requests WHERE created_at > ? OR decided_at > ?"
    for request in venture.store.rows(Request, sql, venture.now(), venture.now()):
        change(venture, request.id, expires_at=request.expires_at - step)


def call_of(venture: Venture, request: Request) -> tuple[Action[Any], Call[Any]]:
    """The call exactly as it was shown to the owner."""
    action = features.actions(venture).get(request.action)
    if action is None:
        raise SolventError(f"{request.action} is no longer configured.", "Restore its settings, or reject the request.")
    args = action.args.model_validate(request.args)
    return action, Call(venture, Caller(request.agent), args, request.frozen, request.key, request.id)


def settings_digest(venture: Venture) -> str:
    return sha256(repr(venture.settings).encode()).hexdigest()[:16]


def open_request(action: Action[Any], call: Call[Any], missing: list[str], warnings: str) -> Request:
    """Asking twice for the same thing gives the request that is already waiting."""
    venture, caller, fingerprint = call.venture, call.caller, action.fingerprint(call)
    with venture.store.write():
        waiting = pending(venture)
        if same := next((r for r in waiting + in_state(venture, "approved") if r.fingerprint == fingerprint), None):
            return same
        if sum(request.agent == caller.agent for request in waiting) >= MOST_PENDING:
            raise SolventError(f"{MOST_PENDING} of your requests are already waiting.", "Work on something else.")
        sql = "SELECT COUNT(*) FROM requests WHERE state = 'void' AND agent = ? AND action = ? AND created_at >= ?"
        if (
            action.subject(call)
            and venture.store.value(sql, caller.agent, action.name, venture.midnight()) >= MOST_PENDING
        ):
            raise SolventError(f"You have replaced {MOST_PENDING} requests today.", "Let the owner answer the last.")
        return add(action, call, missing, warnings)


def add(
    action: Action[Any],
    call: Call[Any],
    missing: list[str],
    warnings: str,
    instead_of: tuple[Request, str] | None = None,
) -> Request:
    """`instead_of` is the request that this one asks again, with what has changed."""
    venture, caller, fingerprint = call.venture, call.caller, action.fingerprint(call)
    store, now = venture.store, venture.now()
    with store.write():
        if left_out := call.frozen.get("left_out"):
            warnings += f"{left_out}\n\n"
        request_id, amount, card = store.next_id("requests"), action.amount(call), warnings + action.card(call)
        shown = {
            "terms": dict(action.terms(call)),
            "settings": settings_digest(venture),
            "grant": grants.follows_approval(action, call),
            "again": instead_of and f"This replaces request {instead_of[0].id}: {instead_of[1]}.",
        }
        data = {"request": request_id, "action": action.name, "amount": money.exact_or_null(amount)}
        seq = venture.log.append(
            "request.opened", {**data, "fingerprint": fingerprint}, actor=caller.agent, shift=caller.shift, body=card
        )
        store.insert(
            "requests",
            id=request_id,
            seq=seq,
            action=action.name,
            agent=caller.agent,
            shift=caller.shift,
            key=call.key,
            fingerprint=fingerprint,
            args=call.args.model_dump(mode="json", exclude_none=True),
            frozen=dict(call.frozen),
            amount=amount,
            card=card,
            shown=shown,
            title=action.title or action.name,
            topic_field=action.topic,
            recipient_field=action.recipient,
            comment=instead_of[0].comment if instead_of else "",
            missing=missing,
            state="pending",
            created_at=now,
            reminded_at=now,
            expires_at=now + timedelta(days=venture.settings.venture.request_days),
        )
        request = get(venture, request_id)
        alerts.send(venture, "request", describe(venture, request), request=request_id)
    return request


def how_to_approve(request: Request) -> str:
    return f"approve {request.id}" + ("" if request.amount is None else f" {money.exact(request.amount)}")


def card(venture: Venture, request: Request) -> str:
    """As it is shown in every interface: its terms and the facts of this moment, above the text that was stored."""
    shown = request.shown or {}
    lines = [shown.get("again"), *(f"{name}: {value}" for name, value in shown.get("terms", {}).items())]
    if request.state in ("pending", "approved"):
        with suppress(SolventError, ValueError):  # its action is gone, or takes other arguments
            action, call = call_of(venture, request)
            lines += [restores.warning(action, call), *action.facts(call)]
            if action.standing and _leaves_grant(action, call, request):
                lines.append(action.standing.sentence())
    return "\n\n".join(filter(None, ["\n".join(filter(None, lines)), request.card]))


def _leaves_grant(action: Action[Any], call: Call[Any], request: Request) -> bool:
    """Never one that the card did not tell of."""
    return (request.shown is None or request.shown["grant"]) and grants.follows_approval(action, call)


def describe(venture: Venture, request: Request) -> str:
    """Solvent's own lines come first, so that nothing in the agent's text can pass for them."""
    amount = "" if request.amount is None else f" for {venture.show(request.amount)}"
    needs = "".join(f"\nNeeded first: {item}" for item in request.missing)
    return f"Request {request.id} from {request.agent}: {request.action}{amount}{needs}\n\n{card(venture, request)}"


def require_pending(venture: Venture, request_id: int, fingerprint: str | None = None) -> Request:
    """`fingerprint`, or its start, ties a button to what its card showed."""
    request = get(venture, request_id)
    if fingerprint is not None and not (fingerprint and request.fingerprint.startswith(fingerprint)):
        raise SolventError(f"That card is not request {request_id} as it stands.", "Look at the requests again.")
    state = "expired" if request.state == "pending" and _overdue(venture, request) else request.state
    if state != "pending":
        why = f": {request.result}" if state == "void" else "."
        fix = "Your answer was not taken. Look at the requests again." if state == "void" else "Nothing was changed."
        raise SolventError(f"Request {request_id} is no longer waiting (it is {state}){why}", fix)
    return request


def approve(venture: Venture, request: Request, amount: int | None, comment: str, via: str) -> None:
    """In the transaction that found it pending."""
    if request.amount is None and amount is not None:
        raise SolventError(f"Request {request.id} is not for money.", "Approve it without an amount.")
    if amount != request.amount:
        raise SolventError(
            f"Request {request.id} is for {venture.show(request.amount)}, and money needs the exact amount.",
            f"To approve it: {how_to_approve(request)}",
        )
    _decide(venture, request, "approved", comment or request.comment, via)
    # It gets a full term to be carried out in, however late the answer came.
    term = timedelta(days=venture.settings.venture.request_days)
    venture.store.update("requests", request.id, expires_at=venture.now() + term)


def reject(venture: Venture, request: Request, why: str, via: str) -> None:
    """In the transaction that found it pending."""
    if not why.strip():
        raise SolventError("A rejection needs a reason, which goes to the agent.")
    _decide(venture, request, "rejected", why, via)
    text = f"Rejected your request {_recalled(request)}: {why}"
    news.post(venture, request.agent, text, by=OWNER, wake="a decision")
    _declined(venture, request)


def _recalled(request: Request) -> str:
    """The agent starts each shift fresh, so a number alone would mean nothing to it."""
    return f"{request.id} ({request.action}, {line(request.card, 160)})"


def _declined(venture: Venture, request: Request) -> None:
    if action := features.actions(venture).get(request.action):
        action.declined(venture, get(venture, request.id))


def _decide(venture: Venture, request: Request, state: State, comment: str, via: str) -> None:
    venture.store.update("requests", request.id, state=state, comment=comment, decided_at=venture.now())
    data = {"request": request.id, "action": request.action, "amount": money.exact_or_null(request.amount), "via": via}
    venture.log.append(f"request.{state}", data, actor=OWNER, standing="confirmed", body=comment or None)
    news.hear_owner(venture)


def conclude(venture: Venture, request_id: int, state: State, result: str) -> None:
    """Tells the agent how its approved request went, and the owner too if it went badly."""
    with venture.store.write():
        request = get(venture, request_id)
        venture.store.update("requests", request_id, state=state, result=result)
        venture.log.append("request.closed", {"request": request_id, "action": request.action, "state": state})
        if state == "done":
            result += _leave_grant(venture, request)
        comment = f" The owner says: {request.comment}\n" if request.comment else " "
        text = f"Your request {_recalled(request)} was approved.{comment}Outcome, {state}: {result}"
        news.post(venture, request.agent, text, by=OWNER, wake="a decision")
        if state == "failed":
            alerts.send(venture, "request_failed", f"Request {request_id} was approved but did not run. {result}")


def _leave_grant(venture: Venture, request: Request) -> str:
    """Gives what the agent is told of it."""
    with suppress(ValueError):  # erased since
        if request.action in features.actions(venture):
            action, call = call_of(venture, request)
            if (standing := action.standing) and _leaves_grant(action, call, request):
                until = venture.now() + timedelta(days=standing.days)
                grants.give(venture, action.name, standing.per_day, until, action.scope(call), None, request.id)
                return f" Up to {standing.per_day} {standing.covers} a day need no approval, for {standing.days} days."
    return ""


def withdraw(
    venture: Venture, request: Request, state: Literal["expired", "void"], why: str, *, carried_on: bool = False
) -> None:
    """`carried_on` means that another request now asks for the same, so the action is not told of a refusal."""
    with venture.store.write():
        if get(venture, request.id).state in ("pending", "approved"):
            venture.store.update("requests", request.id, state=state, result=why)
            venture.log.append("request.closed", {"request": request.id, "action": request.action, "state": state})
            news.post(venture, request.agent, f"Your request {_recalled(request)} is {state}: {why}")
            if not carried_on:
                _declined(venture, request)


def _overdue(venture: Venture, request: Request) -> bool:
    """Requests outlive an ending: one for funds may be what revives the venture."""
    if request.expires_at > venture.now():
        return False
    # An approval may be stale whether or not the clock is right, so only what still waits is given more time.
    lapsed = request.state != "pending" or gaps.deadline(venture, request.expires_at) <= venture.now()
    return lapsed and life.current(venture).phase != "ended"


def expire(venture: Venture) -> None:
    with venture.store.write():
        for request in (it for it in in_state(venture, "pending", "approved") if _overdue(venture, it)):
            why = (
                "was not answered in time."
                if request.state == "pending"
                else "was approved, but could not run in time."
            )
            if gaps.deadline(venture, request.expires_at) > venture.now():
                venture.store.update("requests", request.id, state="pending", decided_at=None)
                text = (
                    f"Request {request.id} ({request.action}) {why} The clock may be wrong, so it waits for you again."
                )
                alerts.send(venture, "request_failed", text)
                continue
            withdraw(venture, request, "expired", f"it {why}")
            if request.state == "approved":
                alerts.send(venture, "request_failed", f"Request {request.id} ({request.action}) {why} It has expired.")


def remind_and_expire(venture: Venture) -> None:
    expire(venture)
    for request in in_state(venture, "pending", "approved"):
        if request.reminded_at == request.created_at and request.created_at + REMIND_AFTER <= venture.now():
            with venture.store.write():
                venture.store.update("requests", request.id, reminded_at=venture.now())
                waiting = request.id if request.state == "pending" else None
                alerts.send(venture, "reminder", f"Still waiting. {describe(venture, request)}", request=waiting)
