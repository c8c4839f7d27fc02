"""Held messages, in the terminal."""

from textwrap import indent

from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.incoming.held import Tray
from solvent.owner.terminal import answer
from solvent.store.venture import Venture


def held(tray: Tray, venture: Venture, *, everything: bool, as_json: bool) -> None:
    found = tray.waiting(venture) + (tray.set_aside(venture, 100_000) if everything else [])
    rows = [f"{it.id}  {venture.local(it.at)}  {it.address or 'nobody'}  {it.subject}\n    {it.why}" for it in found]
    verbs = "`release`, `bar`" if tray.bar else "`release`"
    how = f"\n\nFor each: `solvent {tray.name} show`, {verbs} or `dismiss`, with its number."
    answer(as_json, [vars(it) for it in found], "\n".join(rows) + how if rows else f"No {tray.noun} waits for you.")


def show(tray: Tray, venture: Venture, number: int, *, as_json: bool) -> None:
    message, text = tray.show(venture, number)
    answer(as_json, {**vars(message), "text": text}, f"{message.why}\n{indent(text, '  | ', lambda _: True)}")


def dismiss(tray: Tray, venture: Venture, number: int | None, *, everything: bool, as_json: bool) -> None:
    if everything == (number is not None):
        raise SolventError(f"Give either a {tray.noun}'s number or --all.")
    dismissed = tray.dismiss(venture, number)
    answer(as_json, {"dismissed": dismissed}, f"Dismissed {count(dismissed, tray.noun)}.")
