"""The events that take text out of the log."""

from solvent.core.events import OwnerEvent


class PersonErased(OwnerEvent, kind="owner.erased", says="Erased a person's data"):
    """Its body gives the new hash of each text that the erasure rewrote."""

    bodies: int
    rows: int
    files: int


class BodiesPruned(OwnerEvent, kind="owner.pruned", says="Pruned texts over {days} days old"):
    bodies: int
    days: int
