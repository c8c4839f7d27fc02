"""What the log records of the web."""

from solvent.core.events import ByOwner, Payload


class WebEvent(Payload, kind="web.", topic="actions"):
    host: str


class WebRead(WebEvent, kind="web.read", says="Read {body} ({status})", level="detail"):
    """Its body is the address."""

    status: int
    """0 if no answer came."""
    size: int


class WebRefused(WebEvent, kind="web.refused", says="A request to {host} was refused: {body}", problem=True):
    write: bool


class HostRevoked(ByOwner, kind="host.revoked", says="Access to {host} revoked"):
    host: str
