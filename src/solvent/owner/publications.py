"""What the venture has published, and taking it out of sight. These work while it is stopped."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from solvent.core.errors import SolventError
from solvent.core.features import Hook
from solvent.core.text import nearest
from solvent.store.venture import Venture

Kind = Literal["site", "repository", "link"]


@dataclass(frozen=True)
class Publication:
    kind: Kind
    name: str
    url: str
    state: str
    """For its line in `solvent sites`, such as "live, deployed Mon 2026-03-02 09:00"."""
    details: Mapping[str, object]
    """What `--json` shows of it."""
    take_down: Callable[[], None]
    """Does it at the service, records it as the owner's doing, and tells the agent."""
    is_up: bool = True
    page: str = ""
    """Its own page in the control room."""


class Publications(Hook[Callable[[Venture], Iterable[Publication]]]):
    """For `solvent sites`, and the control room's settings."""

    FILE = "publications"
    WHEN = "always"


def listing(venture: Venture, kind: Kind) -> list[Publication]:
    return [found for hook in venture.parts(Publications) for found in hook.run(venture) if found.kind == kind]


def take_down(venture: Venture, kind: Kind, name: str) -> Publication:
    known = {found.name: found for found in listing(venture, kind)}
    if name not in known:
        raise SolventError(f"The venture has no {kind} {name[:80]!r}.", nearest(name, known))
    known[name].take_down()
    return known[name]
