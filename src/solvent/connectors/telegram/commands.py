"""What the owner can type or press. Each runs in a transaction, and returns its answer or raises SolventError."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from solvent.connectors.telegram import api, cards
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.gate import batches, grants, needs, outdated, requests, stop
from solvent.gate.asking import RequestHelp
from solvent.owner import allowance, batch_answers, commands, grant_offers, status, stop_and_resume, wording
from solvent.owner.answers import Begun
from solvent.store.venture import Venture

Reply = str | Begun
VIA = "telegram"
CONFIRM_WITHIN = timedelta(minutes=10)
_CLOCKS_DIFFER_BY = timedelta(minutes=1)
MENU = {
    "status": "how it is going",
    "requests": "what is waiting for you",
    "approve": "ID, then the AMOUNT if it is for money, then any note",
    "reject": "ID WHY",
    "edit": 'ID, then the new text of a mail. A first line "Subject: ..." changes that',
    "allow": "AMOUNT beyond the daily limit, today only",
    "dismiss": "KEY of something in /status that you have read",
    "stop": "stop everything now",
    "resume": "lift a stop made from here",
    "grant": "ACTION PER_DAY UNTIL [SCOPE], such as: mail.send 5 friday",
    "grants": "the grants in force",
    "revoke": "ID of a grant",
    "help": "this list",
}
OWN = (*MENU, "tell")
"""The terminal's commands that have a form here."""


@dataclass(frozen=True)
class Typed:
    venture: Venture
    user: int
    at: datetime
    rest: str
    """What follows the command."""


def obey(command: str, typed: Typed) -> Reply:
    if command not in _COMMANDS:
        raise SolventError(f"There is no /{command[:40]}.", nearest(command, MENU))
    return _COMMANDS[command](typed)


def tell(venture: Venture, text: str) -> str:
    commands.tell(venture, text, via=VIA)
    stopped, delay = stop.is_stopped(venture.folder), commands.unheard(venture, venture.settings.lead)
    when = "once you resume." if stopped else f"here. {delay}".strip()
    nothing = " A message approves nothing: see /requests." if requests.pending(venture) else ""
    hint = " To stop everything now, send /stop." if "stop" in text[:40].lower() else ""
    return f"Passed to {venture.settings.lead}, who will answer {wording.reword(venture, when, OWN)}{nothing}{hint}"


def press(venture: Venture, data: str) -> Reply:
    """A client can send any data, so it is checked like typed text."""
    verb, number, rest = (*data.split(" ", 2), "", "")[:3]
    if verb == "approve":
        request_id = _number(number, "/approve ID")
        outdated.review(venture, request_id)
        commands.accept(venture, request_id, fingerprint=rest, via=VIA)
        return _approved(venture, request_id)
    if verb == "reject" and rest:
        commands.reject(venture, _number(number, "/reject ID WHY"), "No reason was given.", fingerprint=rest, via=VIA)
        return f"Rejected request {number}. To say why, send a message."
    if verb in ("rest", "grant"):
        return _press_for_card(venture, _number(number, "/approve ID"), rest, grant=verb == "grant")
    if verb == "resume":
        fresh = venture.now().timestamp() - _number(number, "/resume") <= CONFIRM_WITHIN.total_seconds()
        if not fresh or rest != _this_stop(venture):
            raise SolventError("That confirmation is out of date.", "Send /resume again.")
        return Begun(partial(_lift, venture, rest))
    raise SolventError("That button means nothing now.")


def _press_for_card(venture: Venture, first: int, bound: str, *, grant: bool) -> Begun:
    last, fingerprint, mark = (*bound.split(" "), "", "")[:3]
    outdated.review(venture)
    card = batches.between(venture, first, _number(last, "/approve ID"))
    if fingerprint != batches.fingerprint(card):
        raise SolventError("That card has changed since it was sent.", "Nothing was changed. See /requests.")
    rest = [request for request in card if request.state != "rejected"] or card
    offer = grant_offers.find(venture, rest) if grant else None
    if grant and not (offer and cards.offer_mark(offer).strip() == mark):
        raise SolventError("That grant is no longer on offer.", "Nothing was changed. See /grants and /requests.")
    with venture.store.write():
        taken = batch_answers.take(venture, [batch_answers.Choice(request.id) for request in rest], via=VIA)
        said = ""
        if offer:
            until = f"{grant_offers.DAYS}d"
            given = commands.grant(venture, offer.action, grant_offers.PER_DAY, until, offer.scope, offer.agent)
            said = f"Gave grant {given}, which /revoke {given} ends. "
    return _all_approved(venture, taken, said)


def _all_approved(venture: Venture, taken: batch_answers.Taken, said: str = "") -> Begun:
    return Begun(lambda: said + batch_answers.carry_out(venture, taken)[1], said + taken.sentence)


def _number(word: str, usage: str) -> int:
    if not (word.isascii() and word.isdecimal() and len(word) < 18):
        raise SolventError(f"Write it as: {usage}")
    return int(word)


def _first(text: str) -> tuple[str, str]:
    word, rest = (*text.split(maxsplit=1), "", "")[:2]
    return word, rest


def _lift(venture: Venture, seen: str) -> str:
    stop_and_resume.resume(venture, VIA, seen=seen)
    return stop_and_resume.after_resume(venture, "in the control room, under Books")


def _approved(venture: Venture, request_id: int) -> Begun:
    said = f"Approved request {request_id}."
    return Begun(lambda: f"{said} {commands.carry_out(venture, request_id).text}", said)


def _require_older(typed: Typed, request: requests.Request) -> None:
    """Telegram keeps a message for a day while Solvent is down."""
    if typed.at + _CLOCKS_DIFFER_BY < request.created_at:
        raise SolventError(f"That message is older than request {request.id}.", "See /requests.")


def _approve(typed: Typed) -> Begun:
    if several := re.fullmatch(r"(\d+(?:\s*,\s*\d+)+)(?:\s+(.*))?", typed.rest, re.DOTALL):
        choices = [batch_answers.Choice(number) for number in batch_answers.numbers(several[1])]
        for choice in choices:
            _require_older(typed, requests.get(typed.venture, choice.request))
        outdated.review(typed.venture)
        return _all_approved(typed.venture, batch_answers.take(typed.venture, choices, several[2] or "", via=VIA))
    word, note = _first(typed.rest)
    request = requests.require_pending(typed.venture, _number(word, "/approve ID, or /approve ID AMOUNT for money"))
    _require_older(typed, request)
    amount = None
    # A bare amount on a request that is not for money means that the owner has the wrong id.
    if note and (
        request.amount is not None or (request.action != RequestHelp.name and not note.strip("0123456789.,$£€"))
    ):
        word, note = _first(note)
        amount = money.parse(word)
    outdated.review(typed.venture, request.id)
    if instead := amount not in (None, request.amount) and _first(note)[0].lower() == "instead":
        note = _first(note)[1]
    commands.accept(typed.venture, request.id, amount, comment=note, instead=instead, via=VIA)
    return _approved(typed.venture, request.id)


def _edit(typed: Typed) -> Begun:
    venture, (word, text) = typed.venture, _first(typed.rest)
    number = _number(word, "/edit ID NEW TEXT")
    _require_older(typed, requests.get(venture, number))
    texts = {"body": text}
    if headed := re.fullmatch(r"subject:(.*)\n?((?s:.*))", text, re.IGNORECASE):
        texts = {"subject": headed[1], **({"body": headed[2]} if headed[2].strip() else {})}
    commands.edit(venture, number, texts)

    def show() -> str:
        for card in batches.cards(requests.pending(venture)):
            if any(request.id == number for request in card):
                cards.send(venture, typed.user, batches.describe(venture, card), card)
        return f"Edited request {number}. It goes once you approve it."

    return Begun(show, f"Edited request {number}. See /requests.")


def _reject(typed: Typed) -> str:
    word, why = _first(typed.rest)
    commands.reject(typed.venture, _number(word, "/reject ID WHY"), why, via=VIA)
    return f"Rejected request {word}."


def status_text(venture: Venture) -> str:
    return "\n".join(status.lines(venture, status.status(venture), OWN))


def _requests(typed: Typed) -> str:
    waiting = requests.pending(typed.venture)
    for card in batches.cards(waiting):
        cards.send(typed.venture, typed.user, batches.describe(typed.venture, card), card)
    if unsent := requests.in_state(typed.venture, "approved"):
        return "\n".join(
            f"Request {it.id} is approved. {it.not_yet}. {' '.join(it.missing) or it.result} "
            f"/reject {it.id} WHY takes it back."
            for it in unsent
        )
    return "" if waiting else "Nothing is waiting for you."


def _this_stop(venture: Venture) -> str:
    """Differs for each stop, so that a confirmation cannot lift a later one."""
    if not stop.is_stopped(venture.folder):
        raise SolventError("The venture is not stopped.")
    if stop.stopped_by(venture.folder) != {VIA}:
        raise SolventError("This stop was not made from Telegram.", "Lift it with `solvent resume` on the server.")
    return stop_and_resume.halt(venture)


def _resume(typed: Typed) -> str:
    venture = typed.venture
    button = ("Yes, resume", f"resume {int(venture.now().timestamp())} {_this_stop(venture)}")
    api.send(venture, typed.user, "Resume? Agents will work and spend again, and approved requests will run.", [button])
    return ""


def _grant(typed: Typed) -> str:
    usage = "/grant ACTION PER_DAY UNTIL [SCOPE], such as /grant mail.send 5 friday"
    words = [word for word in typed.rest.split() if word.lower() not in ("up", "to", "a", "per", "day", "until", "for")]
    if len(words) not in (3, 4):
        raise SolventError(f"Write it as: {usage}")
    given = commands.grant(typed.venture, words[0], _number(words[1], usage), words[2], "".join(words[3:]))
    grant = next(grant for grant in grants.in_force(typed.venture) if grant.id == given)
    return f"{grants.describe(typed.venture, grant)}. /revoke {given} ends it."


def _grants(typed: Typed) -> str:
    described = (grants.describe(typed.venture, grant) for grant in grants.in_force(typed.venture))
    return "\n".join(described) or "No grant is in force."


def _revoke(typed: Typed) -> str:
    grants.revoke(typed.venture, _number(typed.rest, "/revoke ID"))
    return f"Grant {typed.rest} is revoked."


def _dismiss(typed: Typed) -> str:
    needs.dismiss(typed.venture, typed.rest)
    return "Dismissed."


def _help(_: Typed) -> str:
    return "\n".join([*(f"/{name}: {text}" for name, text in MENU.items()), "Anything else goes to the agent."])


_COMMANDS: dict[str, Callable[[Typed], Reply]] = {
    "status": lambda typed: Begun(partial(status_text, typed.venture)),
    "requests": lambda typed: Begun(partial(_requests, typed)),
    "approve": _approve,
    "reject": _reject,
    "edit": _edit,
    "allow": lambda typed: allowance.allow(typed.venture, money.parse(typed.rest)),
    "dismiss": _dismiss,
    "resume": lambda typed: Begun(partial(_resume, typed)),
    "grant": _grant,
    "grants": _grants,
    "revoke": _revoke,
    "help": _help,
    "start": _help,
}
