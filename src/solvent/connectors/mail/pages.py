"""Held mail in the control room."""

from functools import partial
from typing import Protocol

from solvent.connectors.mail import owner_commands, person_forms, rulings
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate.features import Feature
from solvent.owner.answers import Begun
from solvent.owner.room_parts import Form, Page, Panel, Values
from solvent.store.venture import Venture

MOST_IN_THE_INBOX, MOST_LISTED = 5, 200


class _Visit(Protocol):
    @property
    def is_owner(self) -> bool: ...


def listing(venture: Venture, most: int = MOST_LISTED) -> Values:
    held = owner_commands.waiting(venture)
    return {"held": held[:most], "held_count": len(held), "aside": owner_commands.set_aside(venture, most)}


def one(venture: Venture, visit: _Visit, number: int) -> Values:
    if not visit.is_owner:
        raise SolventError("Only the owner can read a mail that may hold a key.")
    mail, text = owner_commands.show(venture, number)
    return {"mail": mail, "text": text}


def release(venture: Venture, number: int) -> Begun:
    rulings.rule(venture, number, "person")
    return Begun(partial(owner_commands.hand_over, venture, number), f"Mail {number} is released.")


def bar(venture: Venture, number: int) -> str:
    rulings.rule(venture, number, "stop")
    return f"Mail {number} counts as an opt-out."


def dismiss(venture: Venture, number: int) -> str:
    rulings.dismiss(venture, number)
    return f"Dismissed mail {number}."


def dismiss_all(venture: Venture) -> str:
    return f"Dismissed {count(rulings.dismiss(venture, None), 'mail')}."


FEATURE = Feature(
    Panel("inbox", "mail_in_inbox.html", partial(listing, most=MOST_IN_THE_INBOX)),
    Page("/mail", "mail_held.html", lambda venture: listing(venture)),
    Page("/mail/{number}", "mail.html", one),
    *person_forms.PARTS,
    Form("/mail/dismiss", dismiss_all),
    Form("/mail/{number}/release", release),
    Form("/mail/{number}/bar", bar),
    Form("/mail/{number}/dismiss", dismiss),
)
