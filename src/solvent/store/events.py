"""The one event that the log itself must understand."""

from solvent.core.events import OwnerEvent


class PersonErased(OwnerEvent, kind="owner.erased", says="Erased a person's data"):
    """Its body gives the new hash of each text that the erasure rewrote."""

    bodies: int
    rows: int
    files: int
