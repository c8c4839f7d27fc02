"""Actions whose names come from another program, and so are not known until it is asked."""

from collections.abc import Callable
from dataclasses import dataclass

from solvent.core.features import Part
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Catalog(Part):
    FILE = "catalog"

    prefix: str
    """What the names of all its actions start with."""
    update: Callable[[Venture], None]
    """Asks for the list again, unless it is recent."""


def prefixes(venture: Venture) -> tuple[str, ...]:
    """Reserved even while their features are off."""
    return tuple(catalog.prefix for catalog in venture.parts(Catalog, "always"))
