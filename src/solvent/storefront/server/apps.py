"""The storefront's way to each app: having it started, connecting to it, and saying when it is idle.

An app listens in a network of its own. The storefront reaches it with sockets that were made in there.
"""

import asyncio
import socket
import time
from collections.abc import Iterable
from contextlib import suppress

from starlette.exceptions import HTTPException

from solvent.storefront.messages import APP_PORT, AppState, EndApp, Served, StartApp
from solvent.storefront.server.daemon import Daemon, Unavailable

DRAIN_S = 2
"""For an old version to finish its requests, before the new one starts."""
MOST_AT_ONCE = 400
ROOM_PATIENCE_S = 5
"""For one of the running apps to fall idle, when no more may run."""
_BATCH = 16


class App:
    def __init__(self, site: Served, daemon: Daemon, idle_s: float, neighbours: Iterable["App"]) -> None:
        self._neighbours = neighbours
        self._names = (site.name, bool(site.preview_key))
        self._daemon = daemon
        self._idle_s = idle_s
        self._version = 0
        self._source: socket.socket | None = None
        self._spare: list[socket.socket] = []
        self._fetching = asyncio.Lock()
        self._starting: asyncio.Task[None] | None = None
        self._ending: asyncio.Task[None] | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._open = 0
        self._used_at = 0.0

    async def connect(self, version: int) -> socket.socket:
        """Call `release` when done with it."""
        if self._open >= MOST_AT_ONCE:
            raise Unavailable
        for _ in range(3):
            source = self._source
            if source and self._version == version and not self._starting:
                if connection := await self._dial(source):
                    return connection
                if source is not self._source:  # it was started again meanwhile
                    continue
            self._starting = self._starting or asyncio.create_task(self._start(version))
            await asyncio.shield(self._starting)
        raise Unavailable

    def release(self) -> None:
        self._open -= 1
        self._count_down()

    async def _dial(self, source: socket.socket) -> socket.socket | None:
        connection = None
        self._open += 1
        try:
            async with asyncio.timeout(20):
                connection = await self._new_socket(source)
                connection.setblocking(False)
                await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", APP_PORT))
        except OSError as error:
            self.release()
            if connection:
                connection.close()
            if isinstance(error, TimeoutError):  # it is alive, and has more to do than it can
                raise Unavailable from error
            return None
        return connection

    async def _new_socket(self, source: socket.socket) -> socket.socket:
        async with self._fetching:
            if not self._spare:
                source.send(bytes([_BATCH]))
                loop, arrived = asyncio.get_running_loop(), asyncio.Event()
                loop.add_reader(source, arrived.set)
                try:
                    await arrived.wait()
                finally:
                    loop.remove_reader(source)
                self._spare = [socket.socket(fileno=fd) for fd in socket.recv_fds(source, 1, _BATCH)[1]]
            if not self._spare:
                raise ConnectionError
            return self._spare.pop()

    async def _start(self, version: int) -> None:
        """All the requests that wait for it share one question to the daemon."""
        try:
            for _ in range(DRAIN_S * 50):
                if self._open and self._version != version:
                    await asyncio.sleep(0.02)
            if self._ending:
                await self._ending
            state, fd = await self._ask_to_start()
            await self._replace_source(None if fd is None else socket.socket(fileno=fd))
            self._version = version
        finally:
            self._starting = None
            self._count_down()
        if state == "full":
            raise Unavailable("This site is busy just now. Please try again in a moment.")
        if state != "up":
            raise Stopped if state == "stopped" else Unavailable("This site is not working just now. Please try later.")

    async def _ask_to_start(self) -> tuple[AppState, int | None]:
        deadline = time.monotonic() + ROOM_PATIENCE_S
        while (answer := await self._daemon.ask_for_file(StartApp(*self._names)))[0] == "full":
            if idle := [it for it in self._neighbours if it._source and it._version and it._is_idle]:
                await min(idle, key=lambda it: it._used_at)._begin_to_end()
            elif time.monotonic() < deadline:
                await asyncio.sleep(0.2)
            else:
                break
        return answer

    async def _replace_source(self, source: socket.socket | None) -> None:
        async with self._fetching:
            for old in filter(None, [self._source, *self._spare]):
                old.close()
            self._source, self._spare = source, []
            if source:
                source.setblocking(False)

    def _count_down(self) -> None:
        self._used_at = time.monotonic()
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(self._idle_s, self._note_idle)

    @property
    def _is_idle(self) -> bool:
        return not self._open and not self._starting

    def _note_idle(self) -> None:
        if self._is_idle:
            self._begin_to_end()

    def _begin_to_end(self) -> asyncio.Task[None]:
        self._version, self._ending = 0, asyncio.create_task(self._end())
        return self._ending

    async def _end(self) -> None:
        await self._replace_source(None)
        with suppress(Unavailable):
            await self._daemon.ask(EndApp(*self._names))


class Stopped(HTTPException):
    def __init__(self) -> None:
        super().__init__(503, "Its owner has stopped this site for now. Please try later.", {"retry-after": "600"})
