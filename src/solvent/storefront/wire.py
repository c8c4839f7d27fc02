"""The packets on the socket between the storefront and the daemon: JSON, and at most one open file."""

import json
import socket
from dataclasses import dataclass
from typing import Any

from solvent.core.decoder import decode

LARGEST = 32 << 20
_PART = 60_000
_MORE, _LAST = b"+", b"."


@dataclass(frozen=True)
class Packet:
    number: int
    """A reply has that of its question."""
    kind: str
    """A message's class. In a reply: "" or "failed"."""
    content: Any


def send(channel: socket.socket, packet: Packet, fd: int | None = None) -> None:
    """A large one goes in parts, so threads must take turns."""
    data = json.dumps(packet, default=vars).encode()
    *earlier, last = (data[at : at + _PART] for at in range(0, len(data), _PART))
    for part in earlier:
        channel.send(_MORE + part)
    socket.send_fds(channel, [_LAST + last], [] if fd is None else [fd])


def receive(channel: socket.socket, *, files: bool) -> tuple[Packet, int | None]:
    """Raises EOFError once the other side has gone, and ValueError for what is no packet."""
    data, part = bytearray(), _MORE
    fds: list[int] = []
    while part.startswith(_MORE) and len(data) <= LARGEST:
        part, fds = socket.recv_fds(channel, _PART + 1, 1)[:2] if files else (channel.recv(_PART + 1), [])
        if not part:
            raise EOFError
        data += part[1:]
    try:
        return decode(Packet, json.loads(data) or {}), fds[0] if fds else None
    except (TypeError, RecursionError) as error:
        raise ValueError("It is not a packet.") from error
