"""Serves the control room on loopback, from a thread of the daemon."""

import asyncio
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn

from solvent.core.errors import SolventError
from solvent.room import markup
from solvent.room.access import Authenticator
from solvent.room.app import make_app
from solvent.store.venture import Venture

GRACE_S = 2
"""For the requests under way when it ends."""
_authenticators: dict[str, Authenticator] = {}
"""Of the servers that are up, by address."""


class _Server(uvicorn.Server):
    """Sleeps until it is told to end. Uvicorn's own loop wakes ten times a second to ask."""

    def __init__(self, config: uvicorn.Config, ended: socket.socket) -> None:
        super().__init__(config)
        self._ended = ended

    async def main_loop(self) -> None:
        markup.prepare()
        await asyncio.get_running_loop().sock_recv(self._ended, 1)
        for connection in list(self.server_state.connections):  # an event stream would never end by itself
            connection.transport.abort()


@contextmanager
def serving(ventures: Sequence[Venture], port: int) -> Iterator[str]:
    """Gives its address. Port 0 takes any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SolventError(f"Port {port} cannot be used: {error.strerror}.", "Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, auth = f"http://127.0.0.1:{listener.getsockname()[1]}", Authenticator(ventures)
    app = make_app(auth)
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=GRACE_S)
    end, ended = socket.socketpair()
    ended.setblocking(False)
    thread = threading.Thread(target=_Server(config, ended).run, args=([listener],), daemon=True)
    thread.start()
    _authenticators[address] = auth
    try:
        yield address
    finally:
        del _authenticators[address]
        end.close()
        thread.join(GRACE_S + 3)
        ended.close()


def sign_in_link(venture: Venture, address: str) -> str:
    """Signs the owner in to every venture served at `address`. It stops working when that server ends."""
    return f"{venture.settings.server.public_url or address}/sign-in?key={_authenticators[address].key}"
