"""What the connections of one sandbox share: the rules, the transport, and the limits on the trusted side's memory."""

import functools
import socket
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from solvent.core.errors import SolventError
from solvent.sandbox.proxy import authority
from solvent.sandbox.proxy.rules import Pass, ProxiedRequest, Refusal, Rules
from solvent.sandbox.transport import make_transport

MAX_CONNECTIONS = 128


class Exchange:
    """A request that passed, and what has come back so far."""

    def __init__(self, request: ProxiedRequest, terms: Pass) -> None:
        self.request = request
        self.terms = terms
        self.status = 0
        self.size = 0


class Upstream:
    def __init__(
        self, authority_file: Path, rules: Rules, trust: ssl.SSLContext | None, simulated_web: str | None
    ) -> None:
        self.transport = make_transport(rules.allowed_private, simulated_web, trust)
        self.server_context = functools.lru_cache(64)(functools.partial(authority.server_context, authority_file))
        self.large_bodies = threading.Semaphore(2)
        self.crowded = False
        self._rules = rules
        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        self._lock = threading.RLock()
        self._under_way: set[Exchange] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A thread that still waits for a slow site is left to time out, so its request is recorded here."""
        with self._lock:
            self._closed = True
            for exchange in list(self._under_way):
                self.record(exchange)
        self.transport.close()

    def admit(
        self, client: socket.socket, serve: Callable[[socket.socket, Self], None], ending: threading.Event
    ) -> bool:
        """Wait for a free slot and serve the client there. False if the sandbox ended first."""

        def work() -> None:
            try:
                serve(client, self)
            finally:
                self._slots.release()

        while not ending.is_set():
            self.crowded = not self._slots.acquire(timeout=0.02)
            if not self.crowded:
                threading.Thread(target=work, name="proxy", daemon=True).start()
                return True
        client.close()
        return False

    def judge(self, request: ProxiedRequest) -> Refusal | Exchange:
        with self._lock:
            try:
                answer = Refusal("The sandbox has ended.") if self._closed else self._rules.judge(request)
            except SolventError as error:
                return Refusal(str(error))
            if isinstance(answer, Refusal):
                return answer
            exchange = Exchange(request, answer)
            self._under_way.add(exchange)
            return exchange

    def before_sending(self, exchange: Exchange) -> None:
        """Raises SolventError if it may no longer go, since a slow site can take until after a stop to connect."""
        with self._lock:
            if self._closed:
                raise SolventError("The sandbox has ended.")
            exchange.terms.last_check()

    def record(self, exchange: Exchange) -> None:
        with self._lock:
            if exchange in self._under_way:
                self._under_way.remove(exchange)
                self._rules.record(exchange.request, exchange.status, exchange.size)
