"""The daemon's end of the socket. Strangers shape what arrives here, so each message is validated against its type."""

import json
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from solvent.core.errors import SolventError
from solvent.store.venture import Venture
from solvent.storefront import wire
from solvent.storefront.messages import Message
from solvent.storefront.wire import Packet

logger = logging.getLogger(__name__)
M = TypeVar("M", bound=Message[Any])
AT_ONCE = 16


@dataclass(frozen=True)
class WithFile:
    """A reply that brings an open file, which is closed here once it is sent."""

    reply: object
    fd: int


class Answer(Generic[M]):
    """`run` gives the reply, in a thread of the daemon. If it raises, the visitor is told to try again."""

    def __init__(self, kind: type[M], run: Callable[[Venture, M], object]) -> None:
        self.kind = kind
        self.run = run
        self.type = TypeAdapter(kind)


def serve(venture: Venture, channel: socket.socket, answers: Iterable[Answer[Any]]) -> None:
    """Until the storefront goes, or sends what is no packet."""
    by_kind, room = {answer.kind.__name__: answer for answer in answers}, threading.Semaphore(AT_ONCE)
    turn = threading.Lock()

    def reply(packet: Packet, fd: int | None) -> None:
        with turn, suppress(OSError):
            wire.send(channel, packet, fd)

    with ThreadPoolExecutor(AT_ONCE, "storefront") as pool, suppress(EOFError, ValueError, OSError):
        while room.acquire():
            packet, _ = wire.receive(channel, files=False)
            pool.submit(_answer, venture, reply, by_kind, packet).add_done_callback(lambda _: room.release())


def _answer(
    venture: Venture, send: Callable[[Packet, int | None], None], answers: dict[str, Answer[Any]], packet: Packet
) -> None:
    kind, reply, fd = "", None, None
    try:
        answer = answers[packet.kind]
        reply = answer.run(venture, answer.type.validate_json(json.dumps(packet.content), strict=True))
        if isinstance(reply, WithFile):
            fd, reply = reply.fd, reply.reply
    except Exception as error:  # the cause stays on this side
        kind = "failed"
        logger.error("The storefront's %.40s failed: %.300s", packet.kind, error, exc_info=not _is_expected(error))
    send(Packet(packet.number, kind, reply), fd)
    if fd is not None:
        os.close(fd)


def _is_expected(error: Exception) -> bool:
    return isinstance(error, SolventError | ValueError | OSError)
