"""Ends another process's wait at once. It carries no news, and a lost ring only delays: whoever waits also polls."""

import select
import socket
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Literal

from solvent.core.layout import Folder

Listener = Literal["daemon", "worker"]
_KIND = socket.SOCK_DGRAM | socket.SOCK_NONBLOCK


def _address(folder: Folder, listener: Listener) -> str:
    """An abstract one, which leaves no file behind and which no sandbox can reach."""
    return f"\0solvent-{listener}-{sha256(bytes(folder.root)).hexdigest()}"


def ring(folder: Folder, listener: Listener) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX, _KIND) as ringer:  # nobody may be listening
        ringer.sendto(b".", _address(folder, listener))


class Bells:
    def __init__(self, folders: Iterable[Folder], listener: Listener) -> None:
        self._poll = select.poll()
        self._bells: dict[int, tuple[socket.socket, Folder]] = {}
        for folder in folders:
            bell = socket.socket(socket.AF_UNIX, _KIND)
            with suppress(OSError):  # another worker on this machine has it
                bell.bind(_address(folder, listener))
            self._bells[bell.fileno()] = bell, folder
            self._poll.register(bell, select.POLLIN)

    def wait(self, seconds: float) -> set[Folder]:
        """Gives those that were rung since the last wait."""
        rung = [self._bells[number] for number, _ in self._poll.poll(seconds * 1000)]
        for bell, _ in rung:
            with suppress(BlockingIOError):
                while bell.recv(1):
                    pass
        return {folder for _, folder in rung}

    def close(self) -> None:
        for bell, _ in self._bells.values():
            bell.close()
