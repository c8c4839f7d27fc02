"""Held mail, in a chat."""

from functools import partial

from solvent.connectors.mail import owner_commands, rulings
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.owner import chat
from solvent.owner.answers import Begun
from solvent.owner.chat import ChatCommand, Reply, Shortcut, Typed

MOST_LISTED = 5
_USAGE = "/mail, or /mail show, release, bar or dismiss with a mail's number"


def _mail(typed: Typed) -> Reply:
    venture, given = typed.venture, chat.words(typed.rest)
    if given in ([], ["held"]):
        return Begun(partial(_list, typed))
    number = chat.number(given[1] if len(given) == 2 else "", _USAGE)
    match given[0]:
        case "show":
            return Begun(partial(_show, typed, number))
        case "release":
            rulings.rule(venture, number, "person")
            return Begun(partial(owner_commands.hand_over, venture, number), f"Mail {number} is released.")
        case "bar":
            rulings.rule(venture, number, "stop")
            return f"Mail {number} counts as an opt-out."
        case "dismiss":
            rulings.dismiss(venture, number)
            return f"Dismissed mail {number}."
    raise SolventError(f"Write it as: {_USAGE}")


def _choices(number: int) -> list[Shortcut]:
    verbs = {"Give to the agent": "release", "It is an opt-out": "bar", "Dismiss": "dismiss"}
    return [(label, f"mail {verb} {number}") for label, verb in verbs.items()]


def _list(typed: Typed) -> str:
    held = owner_commands.waiting(typed.venture)
    for mail in held[:MOST_LISTED]:
        text = f"Mail {mail.id}, from {line(mail.address) or 'nobody'}: {line(mail.subject)}\n{mail.why}"
        typed.say(text, [("Read it", f"mail show {mail.id}"), *_choices(mail.id)])
    if more := held[MOST_LISTED:]:
        return f"And {len(more)} more. Send /mail again once these are settled."
    return "" if held else "No mail waits for you."


def _show(typed: Typed, number: int) -> str:
    mail, text = owner_commands.show(typed.venture, number)
    typed.say(f"Mail {number}, in its sender's words:\n\n{text}", _choices(number) if mail.waits else [])
    return ""


FEATURE = (ChatCommand("mail", "the mail that waits for you", _mail, ("held", "show", "release", "bar", "dismiss")),)
