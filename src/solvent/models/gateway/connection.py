"""HTTP with one program in the sandbox, within fixed limits on the trusted side's threads and memory."""

import json
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

import h11

from solvent.core.errors import SolventError

LARGEST_BODY = 20_000_000
EVENT_STREAM = "text/event-stream"
QUIET_S = 45.0
"""After this long, a program that awaits a stream gets a sign of life. Some ask again after five silent minutes."""
_ALL_BODIES = 3 * LARGEST_BODY
_IDLE_S = 120


class Refused(SolventError):
    """A request that is not sent on."""

    def __init__(self, cause: str, fix: str = "", *, status: int = 400, code: str = "invalid_request_error") -> None:
        super().__init__(cause, fix)
        self.status, self.code = status, code


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """Without its query."""
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes
    is_abandoned: Callable[[], bool] = lambda: False
    """Whether the program has hung up."""
    keep_alive: Callable[[bytes], None] = lambda _: None
    """Begins an event stream with these bytes, if the program has heard nothing for long."""


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: object, status: int = 200, headers: Mapping[str, str] = {}) -> Self:
        return cls(status, json.dumps(value).encode(), {"content-type": "application/json", **headers})

    @classmethod
    def error(cls, status: int, code: str, message: str, headers: Mapping[str, str] = {}) -> Self:
        """In a form that the clients of every dialect read."""
        error = {"type": code, "code": code, "message": message, "param": None}
        return cls.json({"type": "error", "error": error}, status, headers)

    @classmethod
    def refusing(cls, error: Refused) -> Self:
        return cls.error(error.status, error.code, f"Solvent: {error}", {"x-should-retry": "false"})


class Room:
    """The bytes of requests that may be in memory at once. A request that does not fit waits, unread."""

    def __init__(self) -> None:
        self._left = _ALL_BODIES
        self._freed = threading.Condition()

    @contextmanager
    def taking(self, size: int) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: self._left >= size)
            self._left -= size
        try:
            yield
        finally:
            with self._freed:
                self._left += size
                self._freed.notify_all()


class Connection:
    def __init__(self, client: socket.socket, room: Room) -> None:
        self._client, self._room = client, room
        self._http = h11.Connection(h11.SERVER)
        self._heard_at = 0.0

    def serve(self, answer: Callable[[Request], Response]) -> None:
        with self._client, suppress(OSError, h11.LocalProtocolError):
            self._client.settimeout(_IDLE_S)
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                while isinstance(head := self._next(), h11.Request):
                    self._answer(head, answer)
                    self._http.start_next_cycle()
            except h11.RemoteProtocolError as error:
                self._reply(Response.refusing(Refused(f"This is not an HTTP request: {error}.")))

    def _answer(self, head: h11.Request, answer: Callable[[Request], Response]) -> None:
        headers: dict[str, str] = {}
        for name, value in ((name.decode(), value.decode("latin-1")) for name, value in head.headers):
            headers[name] = f"{headers[name]},{value}" if name in headers else value
        size = LARGEST_BODY if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        with self._room.taking(size if size <= LARGEST_BODY else 0):
            if (body := self._body(size if size <= LARGEST_BODY else 0)) is None:
                response = Response.refusing(Refused(f"A request is at most {LARGEST_BODY:,} bytes.", status=413))
            else:
                method, path = head.method.decode(), head.target.decode("latin-1").partition("?")[0]
                self._heard_at = time.monotonic()
                response = answer(Request(method, path, headers, body, self._is_abandoned, self._keep_alive))
        self._reply(response, with_body=head.method != b"HEAD")

    def _body(self, most: int) -> bytes | None:
        """One that is too large is read and dropped, since a client does not listen until it has sent it all."""
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[]))
        parts, size = [], 0
        while isinstance(event := self._next(), h11.Data):
            if (size := size + len(event.data)) <= most:
                parts.append(event.data)
        return b"".join(parts) if size <= most else None

    def _reply(self, response: Response, *, with_body: bool = True) -> None:
        body = response.body
        if self._http.our_state is h11.SEND_BODY:
            body = body if response.status == 200 else _as_event(response)
            self._send(h11.Data(body), h11.EndOfMessage())
            return
        headers = [*response.headers.items(), ("content-length", str(len(body)))]
        head = h11.Response(status_code=response.status, headers=headers)
        self._send(head, h11.Data(body if with_body else b""), h11.EndOfMessage())

    def _keep_alive(self, sign: bytes) -> None:
        if time.monotonic() - self._heard_at < QUIET_S:
            return
        self._heard_at = time.monotonic()
        with suppress(OSError):  # the call goes on, so that what it cost is known
            if self._http.our_state is h11.SEND_RESPONSE:
                self._send(h11.Response(status_code=200, headers=[("content-type", EVENT_STREAM)]))
            self._send(h11.Data(sign))

    def _is_abandoned(self) -> bool:
        events = select.poll()
        events.register(self._client, select.POLLRDHUP)
        return bool(events.poll(0))

    def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self._client.recv(1 << 18))
        return event

    def _send(self, *events: h11.Event) -> None:
        self._client.sendall(b"".join(self._http.send(event) or b"" for event in events))


def _as_event(error: Response) -> bytes:
    """For a stream that had begun before the call failed."""
    return b"event: error\ndata: " + b" ".join(error.body.splitlines()) + b"\n\n"
