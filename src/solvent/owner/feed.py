"""Events as the owner sees them. The wording comes from each kind's declaration, never from matching its text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from solvent.core import money
from solvent.core.decoder import Money, decoder, field_decoders
from solvent.core.events import OWNER, Event, Payload, who
from solvent.core.text import count, line, printable
from solvent.evidence.record import arguments
from solvent.evidence.steps import Step, gist
from solvent.gate import requests
from solvent.gate.events import ActionDone, AlertSent, RequestEvent
from solvent.models.events import ToolStarted
from solvent.store.log import ERASED
from solvent.store.venture import CURRENCY, Venture

LONGEST_ROW = 400
_COUNTS = {"steps": "step", "rows": "row", "shifts": "shift"}
_UNTRUSTED = re.compile("</?untrusted>")
"""Marks that are meant for the model."""
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
"""From an old event that does not fit its declaration."""


def describe(venture: Venture, event: Event, size: int = 200, body: str | None = None) -> str:
    """One line. It holds agents' and customers' text, so escape it wherever it is shown."""
    body = venture.log.body(event.body) if body is None else body
    with suppress(*_MALFORMED):
        payload = venture.declaration(event.kind).of(event)
        if isinstance(payload, ToolStarted):
            return _tool_call(payload.tool, arguments(body), size)
        if sentence := payload.sentence():
            words = _words(venture, event, payload)
            words |= {"shift": str(event.shift), "body": line(_UNTRUSTED.sub("", body[: size * 8]), size)}
            if "{asked}" in sentence:
                words["asked"] = _request(venture, requests.get(venture, RequestEvent.of(event).request), size)
            words |= payload.words(body, size)
            missing = ERASED if body == ERASED else ""
            return sentence.format_map(defaultdict(lambda: missing, words)).strip().removesuffix(":")
    return _kind_and_fields(venture, event, line(body, size), size)


def row_text(venture: Venture, event: Event, body: str) -> str:
    """Every word that its row in a feed can show."""
    at, marked = event.at.astimezone(venture.zone), "Intervention" if event.data.get("intervention") else ""
    about = f"{at.day} {at:%b}, {at:%Y, %H:%M} {who(event.actor)} {event.standing} {marked}"
    return printable(f"{describe(venture, event, LONGEST_ROW, body)} {about}")


def icon(venture: Venture, event: Event) -> str:
    """Its icon's name: "problem", "owner", or its topic in the singular."""
    declared = venture.declaration(event.kind)
    with suppress(*_MALFORMED):
        if declared.of(event).is_problem():
            return "problem"
    if event.actor == OWNER:
        return "owner"
    return "action" if declared.TOPIC == "other" else declared.TOPIC.removesuffix("s")


def is_detail(venture: Venture, event: Event) -> bool:
    """Whether a summary of the log leaves it out."""
    return venture.declaration(event.kind).LEVEL == "detail"


def is_highlight(venture: Venture, event: Event) -> bool:
    with suppress(*_MALFORMED):
        return venture.declaration(event.kind).of(event).level() == "highlight"
    return True


def without_echoes(venture: Venture, events: Sequence[Event]) -> list[Event]:
    """Leaves out each receipt or alert that only repeats the event beside it."""
    kinds = venture.log.kinds() if any(event.kind == ActionDone.KIND for event in events) else ()
    echoing = tuple(filter(None, (venture.declaration(kind).ECHO for kind in kinds)))

    def is_echo(event: Event) -> bool:
        if event.kind == ActionDone.KIND:
            return ActionDone.of(event).action.startswith(echoing)
        return event.kind == AlertSent.KIND and getattr(AlertSent.of(event), "topic", "") == "request"

    return [event for event in events if not is_echo(event)]


def as_json(venture: Venture, event: Event) -> dict[str, object]:
    shown = {**vars(event), "at": event.at.isoformat(), "body_hash": event.body, "simulated": venture.simulated}
    return {**shown, "body": venture.log.body(event.body) if event.body else None}


def _request(venture: Venture, request: requests.Request, size: int) -> str:
    to = f" to {request.recipient}" if request.recipient else ""
    amount = "" if request.amount is None else f", {_amount(venture, request.amount)}"
    return line(f"{request.title}{to}{amount} ({line(request.topic, size).removesuffix('.')}).", 2 * size)


def _tool_call(tool: str, given: object, size: int) -> str:
    match given:
        case {"action": action, "args": dict(args)} if tool == "act":
            return line(f"{action}({', '.join(f'{name}: {value}' for name, value in args.items())})", size)
    return gist(Step(tool, given), size)


def _kind_and_fields(venture: Venture, event: Event, body: str, size: int) -> str:
    """For an event that has no sentence, or does not fit it."""
    words = _words(venture, event, Payload()).items()
    facts = ", ".join(f"{name.replace('_', ' ')} {word}" for name, word in words if word and name != "intervention")
    title = event.kind.replace(".", " ").replace("_", " ").capitalize()
    return f"{title}{f' ({line(facts, size)})' if facts else ''}{f': {body}' if body else ''}"


def _words(venture: Venture, event: Event, payload: Payload) -> dict[str, str]:
    """Each stored field as text."""
    declared: type = type(payload)
    decoders, is_money, words = field_decoders(declared), decoder(Money), {}
    for name, value in event.data.items():
        if value is not None and decoders.get(name) is is_money:
            words[name] = _amount(venture, getattr(payload, name))
        elif name in _COUNTS and isinstance(value, int):
            words[name] = count(value, _COUNTS[name])
        elif isinstance(value, list):
            words[name] = ", ".join(map(str, value))
        elif name != "postings":
            words[name] = "" if value is None else line(str(value), 120)
    return words


def _amount(venture: Venture, amount: int) -> str:
    """In the books' currency, so that the log can be read while the settings cannot."""
    return money.show(amount, CURRENCY.get(venture) or "")
