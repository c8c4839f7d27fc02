"""Asks a model from a child process that exits when idle. The SDKs would double the daemon's size for good."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import fields
from multiprocessing.connection import Connection
from pathlib import Path

from solvent.core.settings.models import ModelSettings
from solvent.models.faults import Fault
from solvent.models.turns import ToolSpec, Turn
from solvent.models.usage import Answer

IDLE_S = 20.0
_POLL_S = 0.05
_lock = threading.Lock()
_idle: "dict[_Child, threading.Timer]" = {}


class _Child:
    """It also ends when its parent dies, since the connection then closes."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-P", "-m", __name__]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True)
            self.connection = Connection(ours.detach())

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        self.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)  # it may be saving a renewed sign-in
        self._process.kill()
        self._process.wait()


def _take() -> _Child:
    with _lock:
        while _idle:
            child, timer = _idle.popitem()
            timer.cancel()
            if child.is_alive():
                return child
            child.end()
    return _Child()


def _put_back(child: _Child) -> None:
    with _lock:
        timer = _idle[child] = threading.Timer(IDLE_S, _retire, [child])
        timer.daemon = True
        timer.start()


def _retire(child: _Child) -> None:
    with _lock:
        timer = _idle.pop(child, None)
    if timer:
        timer.cancel()
        child.end()


class ProcessClient:
    """Stands in for `Client`."""

    def __init__(self, settings: ModelSettings, key: str | None, credentials_file: Path | None) -> None:
        self._model = settings, key, credentials_file

    def ask(
        self,
        system: str,
        tools: Sequence[ToolSpec],
        history: Sequence[Turn],
        max_output_tokens: int,
        cancelled: Callable[[], bool],
    ) -> Answer | Fault:
        if cancelled():
            return Fault("cancelled", "The call was abandoned.")
        child, fault = _take(), Fault("cancelled", "The call was abandoned.", maybe_billed=True)
        try:
            child.connection.send((self._model, (system, tools, history, max_output_tokens)))
            while not cancelled():
                if child.connection.poll(_POLL_S):
                    result = child.connection.recv()
                    _put_back(child)
                    return result if isinstance(result, Answer) else Fault(**result)
        except (EOFError, OSError):
            fault = Fault("transient", "The process that made the call died.", maybe_billed=True)
        child.end()
        return fault

    def close(self) -> None:
        """Children are shared, and end by themselves."""


def _serve(parent: Connection) -> None:
    from solvent.models.client import Client

    with suppress(EOFError, OSError):
        while True:
            model, request = parent.recv()
            with closing(Client(*model)) as client:
                system, tools, history, cap = request
                result = client.ask(system, tools, history, cap, cancelled=parent.poll)
            # An exception does not keep its fields when it is pickled.
            parent.send(
                result if isinstance(result, Answer) else {it.name: getattr(result, it.name) for it in fields(result)}
            )


if __name__ == "__main__":
    _serve(Connection(os.dup(sys.stdin.fileno())))
