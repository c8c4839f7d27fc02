"""One request as `Client` and `Adapter` both see it, so that a call that is abandoned knows if it was sent."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from solvent.models import bodies
from solvent.models.faults import Fault
from solvent.models.usage import Usage


@dataclass
class Exchange:
    """What is known so far of one request."""

    key: str | None
    edit: Callable[[bodies.Json], bodies.Json] | None = None
    """Rewrites the request, for a server that needs what the SDK cannot send."""
    sent: bool = False
    abandoned: bool = False
    body: bodies.Json = field(default_factory=dict)
    usage: Usage | None = None
    fault: Fault | None = None

    async def trace(self, event: str, _details: object) -> None:
        if event.endswith("send_request_headers.started"):
            self.sent = True
            if self.abandoned:  # read after `sent` is written, so whoever abandons it sees one or the other
                raise asyncio.CancelledError
