"""What the guest book leaves in the log."""

from solvent.core.events import Payload


class Signed(Payload, kind="guest.signed", says="Guest {guest} signed the book: {body}", topic="actions"):
    guest: int
