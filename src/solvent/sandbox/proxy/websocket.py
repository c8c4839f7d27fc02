"""Carries a WebSocket that the rules have passed. Each message is read whole and framed afresh: none passes unread."""

import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

import httpcore2
from wsproto.frame_protocol import CloseReason, FrameProtocol, Opcode, ParseFailed

from solvent.sandbox.proxy.credential_mask import Mask
from solvent.sandbox.proxy.rules import MESSAGE, ProxiedRequest, Refusal
from solvent.sandbox.proxy.upstream import Upstream

MAX_MESSAGE = 4 << 20
_IDLE_S = 600
_PAUSE_S = 0.05
_CHUNK = 65536  # More than a TLS record, so nothing stays buffered where `poll` cannot see it.


class _End:
    """The framing towards one side. It knows no extension, so a compressed frame is a protocol error."""

    def __init__(self, *, is_site: bool) -> None:
        self.frames = FrameProtocol(client=is_site, extensions=[])
        self._message = bytearray()

    def read(self, data: bytes) -> Iterator[tuple[Opcode, bytes, int | None]]:
        """Each whole message or control frame, with the code if it is a close."""
        self.frames.receive_bytes(data)
        for frame in self.frames.received_frames():
            code, payload = frame.payload if isinstance(frame.payload, tuple) else (None, frame.payload)
            content = payload.encode() if isinstance(payload, str) else payload
            if frame.opcode.iscontrol():
                yield frame.opcode, content, code
                continue
            self._message += content
            if len(self._message) > MAX_MESSAGE:
                raise ParseFailed(f"A message may be at most {MAX_MESSAGE >> 20} MB.", CloseReason.MESSAGE_TOO_BIG)
            if frame.message_finished:
                yield frame.opcode, bytes(self._message), None
                self._message.clear()

    def framed(self, opcode: Opcode, content: bytes, code: int | None) -> bytes:
        if opcode is Opcode.CLOSE:
            return bytes(self.frames.close(code, content.decode()))
        if opcode.iscontrol():
            return bytes((self.frames.ping if opcode is Opcode.PING else self.frames.pong)(content))
        return bytes(self.frames.send_data(content.decode() if opcode is Opcode.TEXT else content))


class Relay:
    def __init__(
        self,
        program: socket.socket,
        site: httpcore2.NetworkStream,
        upstream: Upstream,
        handshake: ProxiedRequest,
        mask: Mask,
    ) -> None:
        self._program, self._program_end = program, _End(is_site=False)
        self._site, self._site_end = site, _End(is_site=True)
        self._upstream = upstream
        self._handshake = handshake
        self._mask = mask

    def carry(self, early: bytes) -> None:
        """Until either side leaves or a message is refused. `early` is what the program sent behind its handshake."""
        with suppress(httpcore2.NetworkError, httpcore2.TimeoutException, ssl.SSLError):
            try:
                self._send(early)
                self._pump()
            except ParseFailed as error:
                self._program.sendall(self._program_end.frames.close(error.code, f"Solvent: {error}"))
                self._site.write(bytes(self._site_end.frames.close(CloseReason.GOING_AWAY)), _PAUSE_S)

    def _pump(self) -> None:
        program, site = self._program.fileno(), cast(socket.socket, self._site.get_extra_info("socket")).fileno()
        events = select.poll()
        events.register(program, select.POLLIN)
        events.register(site, select.POLLIN)
        ready = {site: 0}  # The site's first frames may have come with its handshake.
        while ready:
            if program in ready:
                if not (data := self._program.recv(_CHUNK)):
                    return
                self._send(data)
            if site in ready:
                with suppress(httpcore2.ReadTimeout):
                    if not (data := self._site.read(_CHUNK, _PAUSE_S)):
                        return
                    for opcode, content, code in self._site_end.read(data):
                        self._program.sendall(self._program_end.framed(opcode, self._mask.whole(content), code))
            ready = dict(events.poll(_IDLE_S * 1000))

    def _send(self, data: bytes) -> None:
        for opcode, content, code in self._program_end.read(data):
            exchange = self._upstream.judge(replace(self._handshake, method=MESSAGE, headers={}, body=content))
            if isinstance(exchange, Refusal):
                raise ParseFailed(exchange.text, CloseReason.POLICY_VIOLATION)
            try:
                self._site.write(self._site_end.framed(opcode, content, code), _IDLE_S)
                exchange.status = 101
            finally:
                self._upstream.record(exchange)
