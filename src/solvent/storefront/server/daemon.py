"""The storefront's end of the socket to the daemon."""

import asyncio
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from starlette.exceptions import HTTPException

from solvent.core.decoder import decode
from solvent.storefront import wire
from solvent.storefront.messages import Message
from solvent.storefront.wire import Packet

R = TypeVar("R")
MOST_WAITING = 256
_Reply = tuple[Packet, int | None]


class Unavailable(HTTPException):
    def __init__(self, text: str = "This cannot be done just now. Please try again in a moment.") -> None:
        super().__init__(503, text, {"retry-after": "10"})


class Daemon:
    """The process ends when the daemon goes."""

    def __init__(self, channel: socket.socket, batch_s: int) -> None:
        self.batch_s = batch_s
        """How long to gather what it need not be told at once."""
        self._channel = channel
        self._numbers = count()
        self._waiting: dict[int, asyncio.Future[_Reply]] = {}
        self._sender = ThreadPoolExecutor(1)
        threading.Thread(target=self._receive, daemon=True).start()

    async def ask(self, message: Message[R]) -> R:
        """Raises Unavailable if the daemon's answer failed, or too many are waiting."""
        return (await self.ask_for_file(message))[0]

    async def ask_for_file(self, message: Message[R]) -> tuple[R, int | None]:
        """The caller closes the file."""
        if len(self._waiting) >= MOST_WAITING:
            raise Unavailable
        number = next(self._numbers)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._sender.submit(wire.send, self._channel, Packet(number, type(message).__name__, vars(message)))
        packet, fd = await reply
        if packet.kind:
            raise Unavailable
        return decode(message.reply_type(), packet.content), fd

    def _receive(self) -> None:
        try:
            while True:
                packet, fd = wire.receive(self._channel, files=True)
                reply = self._waiting.pop(packet.number)
                reply.get_loop().call_soon_threadsafe(_hand_over, reply, packet, fd)
        finally:
            os._exit(0)


def _hand_over(reply: "asyncio.Future[_Reply]", packet: Packet, fd: int | None) -> None:
    if not reply.cancelled():
        reply.set_result((packet, fd))
    elif fd is not None:
        os.close(fd)
