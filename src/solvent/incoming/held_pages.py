"""Held messages, in the control room."""

from typing import Protocol

from solvent.core.errors import SolventError
from solvent.incoming.held import Tray
from solvent.owner.answers import Begun
from solvent.owner.room_parts import Form, Page, Panel, RoomPart, Values
from solvent.store.venture import Venture

MOST_IN_THE_INBOX, MOST_LISTED = 5, 200


class _Visit(Protocol):
    @property
    def is_owner(self) -> bool: ...


def parts(tray: Tray) -> list[RoomPart]:
    def listing(venture: Venture, most: int) -> Values:
        held = tray.waiting(venture)
        return {"tray": tray, "held": held[:most], "held_count": len(held), "aside": tray.set_aside(venture, most)}

    def one(venture: Venture, visit: _Visit, number: int) -> Values:
        if not visit.is_owner:
            raise SolventError(f"Only the owner can read a {tray.noun} that may hold a key.")
        message, text = tray.show(venture, number)
        return {"tray": tray, "message": message, "text": text, "files": tray.files(venture, number)}

    def release(venture: Venture, number: int) -> str | Begun:
        return tray.release(venture, number)

    def dismiss(venture: Venture, number: int) -> str:
        return tray.dismissed(venture, number)

    return [
        Panel("inbox", "held_in_inbox.html", lambda venture: listing(venture, MOST_IN_THE_INBOX)),
        Page(f"/{tray.name}", "held.html", lambda venture: listing(venture, MOST_LISTED)),
        Page(f"/{tray.name}/{{number}}", "held_message.html", one),
        Form(f"/{tray.name}/dismiss", lambda venture: tray.dismissed(venture, None)),
        Form(f"/{tray.name}/{{number}}/release", release),
        Form(f"/{tray.name}/{{number}}/dismiss", dismiss),
        *([Form(f"/{tray.name}/{{number}}/bar", tray.bar)] if tray.bar else []),
    ]
