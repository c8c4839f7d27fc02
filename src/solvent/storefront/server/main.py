"""The storefront's HTTP server."""

import asyncio
import os
import socket
import sys
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from solvent.storefront.server.daemon import Daemon
from solvent.storefront.server.front import Front

HEAD_PATIENCE_S = 5
MOST_CONNECTIONS = 1000
LARGEST_HEAD = 32 << 10


class _Connection(H11Protocol):
    """Gives a request's head a time to arrive in. When there are too many connections, one that waits makes room."""

    waiting: "dict[_Connection, asyncio.TimerHandle]" = {}  # noqa: RUF012 (shared on purpose)

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.app_state = {"take_over": self._take_over}
        self._await_head()
        if len(self.connections) > MOST_CONNECTIONS:
            next(iter(self.waiting))._drop()

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle and not self.cycle.response_complete:
            self._end_wait()

    def on_response_complete(self) -> None:
        if not self.transport.is_closing():
            self._await_head()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_wait()
        super().connection_lost(exc)

    def _take_over(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Gives the bare connection to a WebSocket, and has HTTP forget it."""
        self.cycle.disconnected = True
        self.connections.discard(self)
        (reader := asyncio.StreamReader()).feed_data(self.conn.trailing_data[0])
        self.transport.set_protocol(protocol := asyncio.StreamReaderProtocol(reader))
        protocol.connection_made(self.transport)
        self.transport.resume_reading()
        return reader, asyncio.StreamWriter(self.transport, protocol, reader, self.loop)

    def _await_head(self) -> None:
        self._end_wait()
        self.waiting[self] = self.loop.call_later(HEAD_PATIENCE_S, self._drop)

    def _end_wait(self) -> None:
        if timer := self.waiting.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._end_wait()
        self.transport.close()


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        await asyncio.Event().wait()  # uvicorn's own wakes ten times a second


def main() -> None:
    domain, (idle_s, batch_s, listener, channel, stamp) = sys.argv[1], map(int, sys.argv[2:])
    os.nice(5)  # under a flood, the control room and `stop` come first
    config = uvicorn.Config(
        Front(domain, Daemon(socket.socket(fileno=channel), batch_s), stamp, idle_s),
        http=_Connection,
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=HEAD_PATIENCE_S,
        h11_max_incomplete_event_size=LARGEST_HEAD,
    )
    _Server(config).run([socket.socket(fileno=listener)])
