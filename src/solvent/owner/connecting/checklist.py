"""What the venture can do so far, and what can be connected."""

from dataclasses import dataclass

from solvent.gate import readiness
from solvent.gate.readiness import Lack
from solvent.owner.connecting import walk
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Item:
    name: str
    title: str
    lets: str
    connected: bool
    needed: bool
    """Whether an ability in the checklist waits for it."""


def abilities(venture: Venture) -> dict[str, Lack | None]:
    """Each that is worth asking about, and what it lacks."""
    asked = ("think", *readiness.presumed(venture), "reach you")
    return {ability: readiness.lack_of(venture, ability) for ability in asked}


def items(venture: Venture) -> list[Item]:
    wanted = {lack.connect for lack in abilities(venture).values() if lack}
    return [
        Item(setup.name, setup.title, setup.lets, bool(setup.connected(venture)), setup.name in wanted)
        for setup in walk.setups(venture)
    ]
