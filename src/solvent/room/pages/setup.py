"""Set-up: the checklist, and the screens that features declare. Only the owner sees any of it."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import Depends, HTTPException, Request
from starlette.responses import RedirectResponse, Response

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.gate import readiness
from solvent.owner.answers import Begun
from solvent.owner.connecting import checklist, from_afar, launch_hold, walk
from solvent.owner.connecting.from_afar import Progress
from solvent.owner.room_parts import Values
from solvent.room import access, responses
from solvent.room.markup import Formatter
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
MOST_KEPT = 200


@dataclass
class _Walks:
    """Each screen that was reached, by the session, the set-up and the key of the form that led to it.

    Forms here carry secrets, so nothing of them goes to the store, not even a digest.
    """

    reached: dict[tuple[str, str, str], Progress] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


_walks: "WeakKeyDictionary[Venture, _Walks]" = WeakKeyDictionary()


def _progress(visit: access.Visit, name: str, at: str) -> Progress | None:
    """With no `at`, the start."""
    if not at:
        return Progress(visit.venture.edit_stamp)
    return _walks.setdefault(visit.venture, _Walks()).reached.get((visit.token, name, at))


def _require_owner(visit: access.Visit) -> None:
    if not visit.is_owner:
        raise HTTPException(403, "Only the owner can see the set-up.")


def _next(venture: Venture, after: str = "") -> checklist.Item | None:
    """What to offer next: the first that was never asked, or that the checklist waits for."""
    unasked, items = launch_hold.unasked(venture), checklist.items(venture)
    later = items[[it.name for it in items].index(after) + 1 :] if after else items
    return next((it for it in later if it.name in unasked or (it.needed and not it.connected)), None)


@router.page("/setup", "setup.html")
def overview(venture: Venture, visit: access.Visit) -> Values:
    _require_owner(visit)
    reached = list(_walks.setdefault(venture, _Walks()).reached.items())
    latest = {name: (at, progress) for (token, name, at), progress in reached if token == visit.token}
    begun = {name: at for name, (at, it) in latest.items() if it.place.step and not it.is_over}
    lacks = readiness.lacking(venture)
    return {
        "abilities": checklist.abilities(venture),
        "items": checklist.items(venture),
        "left_at": {name: at for name, at in begun.items() if latest[name][1].stamp == venture.edit_stamp},
        "unasked": launch_hold.unasked(venture),
        "next": _next(venture),
        "launched": venture.launched_at is not None,
        "cannot": readiness.in_words(lacks) if lacks else "",
        "budget": money.micros(venture.settings.money.budget),
    }


@router.page("/setup/{name}", "setup_screen.html")
def screen(venture: Venture, visit: access.Visit, name: str, at: str = "") -> Values:
    _require_owner(visit)
    setup = walk.find(venture, name)
    progress, found, refusal = _progress(visit, setup.name, at), None, ""
    try:
        if progress is None:
            raise SolventError("This screen is from an earlier visit. What was saved is kept.")
        found = from_afar.screen_at(venture, setup, progress)
    except SolventError as error:
        refusal = str(error)
    place, shown = found or (walk.Place(), None)
    connected = setup.connected(venture)
    removable = list(connected) if isinstance(connected, Mapping) else [""] * bool(connected)
    return {
        "setup": setup,
        "at": at,
        "progress": progress,
        "refusal": refusal,
        "step": place.step,
        "screen": shown,
        "stored": {it.name for it in shown.questions if it.secret and venture.secrets.at_hand(it.secret)}
        if shown
        else (),
        "destination": from_afar.destination(venture, setup, shown) if shown else "",
        "removable": removable if (setup.table or setup.take_out) and not at else (),
        "next": None if shown else _next(venture, setup.name),
    }


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


@router.post("/setup/{name}")
def answer(visit: responses.Visit, name: str, sent: Annotated[dict[str, str], Depends(_fields)]) -> Response:
    """Leads to the next screen. A repeat leads to the same one, and does nothing more."""
    access.require_owner(visit, sent.get("key", ""))
    venture, walks = visit.venture, _walks.setdefault(visit.venture, _Walks())
    setup, at, step = walk.find(venture, name), sent.get("at", ""), sent.get("step", "0")
    typed = {name.removeprefix("answer-"): it for name, it in sent.items() if name.startswith("answer-")}
    # A screen that waits is sent over and over, and so moves on in place.
    onward = at if "waits" in sent else sent.get("once", "")[:64] or token_hex(16)
    with walks.lock:
        venture.refresh()
        if (progress := _progress(visit, setup.name, at)) is None or not step.isdecimal():
            onward = at
        elif onward == at or (visit.token, setup.name, onward) not in walks.reached:
            walks.reached[visit.token, setup.name, onward] = from_afar.submit(
                venture, setup, progress, int(step[:3]), typed
            )
            if len(walks.reached) > MOST_KEPT:
                del walks.reached[next(iter(walks.reached))]
    return RedirectResponse(Formatter(venture, visit.base).path(f"/setup/{setup.name}", at=onward), 303)


@router.form("/setup/{name}/remove")
def remove(venture: Venture, name: str, which: str = "") -> Begun:
    setup = walk.find(venture, name)

    def finish() -> str:
        from_afar.remove(venture, setup, which)
        return f"{which or setup.title} is removed. If it had a key, revoke that at the service too."

    return Begun(finish)
