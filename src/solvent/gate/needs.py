"""What needs the owner: one list, worked out from present state, so that an entry comes and goes with its cause."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from solvent.core.errors import SolventError
from solvent.core.features import Hook
from solvent.store.database import StoreError
from solvent.store.venture import Venture


class Rank(IntEnum):
    """The order of the list."""

    BUYER = 0
    """Someone who paid is waiting."""
    HALTED = 1
    """The venture cannot work or sell."""
    DECISION = 2
    OTHER = 3


@dataclass(frozen=True)
class Remedy:
    """What the owner can do about it. Each channel shows the form of it that it has."""

    label: str
    """An imperative with no full stop: "Read the held mail"."""
    command: str = ""
    """The words after `solvent`. Telegram shows its own command for them, if it has one."""
    page: str = ""
    """A path in the control room, shown as a link."""
    form: str = ""
    """The path of a form in the control room, shown as a button that sends `fields`."""
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Need:
    kind: str
    text: str
    """What is wrong, and why. Commands belong in the remedies."""
    remedies: tuple[Remedy, ...] = ()
    rank: Rank = Rank.OTHER
    alert: str = ""
    """With this key, the owner also gets one alert when it appears. Leave it out if its cause sends one."""

    def json(self) -> dict[str, Any]:
        remedies = [
            {"label": it.label, "command": f"solvent {it.command}" if it.command else None, "page": it.page or None}
            for it in self.remedies
        ]
        return {"kind": self.kind, "text": self.text, "remedies": remedies}


class Needs(Hook[Callable[[Venture], Iterable[Need]]]):
    """Lists a feature's needs. `status` runs it, so it only reads, uses no network, and imports nothing heavy."""

    FILE = "needs"


def current(venture: Venture) -> list[Need]:
    """The most pressing first."""
    found: list[Need] = []
    with venture.store.read():
        for hook in venture.parts(Needs):
            try:
                found.extend(hook.run(venture))
            except StoreError:
                raise
            except SolventError as error:  # what cannot be checked is no all-clear
                found.append(Need("unchecked", str(error), (Remedy("Check the set-up", "doctor"),), Rank.HALTED))
    return sorted(found, key=lambda need: need.rank)
