"""A venture that is set up in the control room launches only when the owner says so, however often `run` starts."""

from collections.abc import Iterable
from pathlib import Path

from solvent.core import files
from solvent.store.venture import Venture


def _file(venture: Venture) -> Path:
    """Lists the set-ups whose defaults the owner has yet to see."""
    return venture.folder.state / "awaits-launch"


def is_held(venture: Venture) -> bool:
    return _file(venture).exists() and venture.launched_at is None


def hold(venture: Venture, to_ask: Iterable[str] = ()) -> None:
    venture.folder.make_state()
    files.save(_file(venture), " ".join([*unasked(venture), *to_ask]).encode())


def unasked(venture: Venture) -> list[str]:
    return _file(venture).read_text().split() if is_held(venture) else []


def note_asked(venture: Venture, name: str) -> None:
    if name in (left := unasked(venture)):
        files.save(_file(venture), " ".join(it for it in left if it != name).encode())
