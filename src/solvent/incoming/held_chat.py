"""Held messages, in a chat."""

from functools import partial

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.incoming.held import Tray
from solvent.owner import chat
from solvent.owner.answers import Begun
from solvent.owner.chat import ChatCommand, Reply, Shortcut, Typed

MOST_LISTED = 5


def command(tray: Tray, help_: str) -> ChatCommand:
    return ChatCommand(tray.name, help_, partial(_run, tray), ("held", "show", *_verbs(tray)))


def _verbs(tray: Tray) -> dict[str, str]:
    return {"release": "Give to the agent", **({"bar": "It is an opt-out"} if tray.bar else {}), "dismiss": "Dismiss"}


def _run(tray: Tray, typed: Typed) -> Reply:
    venture, given = typed.venture, chat.words(typed.rest)
    if given in ([], ["held"]):
        return Begun(partial(_list, tray, typed))
    if given == ["dismiss", "all"]:
        return tray.dismissed(venture, None)
    usage = f"/{tray.name}, or /{tray.name} show, {', '.join(_verbs(tray))} with a {tray.noun}'s number"
    number = chat.number(given[1] if len(given) == 2 else "", usage)
    match given[0]:
        case "show":
            return Begun(partial(_show, tray, typed, number))
        case "release":
            return tray.release(venture, number)
        case "bar" if tray.bar:
            return tray.bar(venture, number)
        case "dismiss":
            return tray.dismissed(venture, number)
    raise SolventError(f"Write it as: {usage}")


def _choices(tray: Tray, number: int) -> list[Shortcut]:
    return [(label, f"{tray.name} {verb} {number}") for verb, label in _verbs(tray).items()]


def _list(tray: Tray, typed: Typed) -> str:
    held = tray.waiting(typed.venture)
    for it in held[:MOST_LISTED]:
        text = f"{tray.noun.title()} {it.id}, from {line(it.address) or 'nobody'}: {line(it.subject)}\n{it.why}"
        typed.say(text, [("Read it", f"{tray.name} show {it.id}"), *_choices(tray, it.id)])
    if more := held[MOST_LISTED:]:
        return f"And {len(more)} more. Send /{tray.name} again once these are settled, or /{tray.name} dismiss all."
    return "" if held else f"No {tray.noun} waits for you."


def _show(tray: Tray, typed: Typed, number: int) -> str:
    held, text = tray.show(typed.venture, number)
    said = f"{tray.noun.title()} {number}, in its sender's words:\n\n{text}"
    typed.say(said, _choices(tray, number) if held.waits else [])
    return ""
