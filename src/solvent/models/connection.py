"""The HTTP connection that the SDKs are given. It lets one request through for each hold, and sees its reply first."""

import asyncio
import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx2

from solvent.core.settings.models import ModelSettings
from solvent.models import bodies, faults
from solvent.models.usage import Fault, Usage

_CONNECT_TIMEOUT_S = 10
_LARGEST_REPLY_BYTES = 32_000_000
# The SDKs add headers from the environment, which the owner never chose for this server.
_HEADERS = (
    "host",
    "content-type",
    "content-length",
    "accept",
    "accept-encoding",
    "anthropic-version",
    "anthropic-beta",
)


@dataclass
class Exchange:
    """What is known so far of one request."""

    key: str | None
    edit: Callable[[bodies.Json], bodies.Json] | None = None
    """Rewrites the request, for a server that needs what the SDK cannot send."""
    sent: bool = False
    abandoned: bool = False
    body: bodies.Json = field(default_factory=dict)
    usage: Usage | None = None
    fault: Fault | None = None

    async def trace(self, event: str, _details: object) -> None:
        if event.endswith("send_request_headers.started"):
            self.sent = True
            if self.abandoned:  # read after `sent` is written, so whoever abandons it sees one or the other
                raise asyncio.CancelledError


_trusted_roots = cache(httpx2.create_ssl_context)
EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class Ended(Exception):
    """Leaves the SDK with no reply, so that it has nothing to retry. The exchange holds the fault."""


class Line(httpx2.AsyncClient):
    def __init__(self, settings: ModelSettings) -> None:
        secure = settings.url.startswith("https://")
        # A proxy named in the environment is for the internet, not for a model on this network.
        limits = httpx2.Limits(max_connections=None, keepalive_expiry=60)
        super().__init__(trust_env=secure, limits=limits, verify=_trusted_roots())
        self._settings = settings

    async def send(self, request: httpx2.Request, **_options: Any) -> httpx2.Response:
        exchange = EXCHANGE.get()
        if exchange.sent:
            raise Ended("a second request under one hold")
        outcome = await self._attempt(_dressed(request, exchange), exchange)
        if isinstance(outcome, Fault):
            exchange.fault = outcome
            raise Ended(outcome.reason)
        return outcome

    async def _attempt(self, request: httpx2.Request, exchange: Exchange) -> httpx2.Response | Fault:
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                response = await super().send(request, stream=True)
                content = await _content(response)
        except (TimeoutError, httpx2.RequestError) as error:
            cause = str(error) or type(error).__name__
            if not exchange.sent:
                return Fault("transient", f"Could not connect to {request.url.netloc.decode()}: {cause}", False)
            if isinstance(error, TimeoutError):
                return Fault("timeout", f"No reply came within {self._settings.timeout_s:g} s.", True)
            return Fault("transient", f"The connection broke before the reply was whole: {cause}", True)
        return self._read(response, content, exchange)

    def _read(self, response: httpx2.Response, content: bytes, exchange: Exchange) -> httpx2.Response | Fault:
        text = content.decode(errors="replace")
        streamed = self._settings.api == "chatgpt" and text.lstrip().startswith(("event:", "data:", ":"))
        try:
            body = bodies.last_event(text) if streamed else json.loads(text)
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, dict):
            exchange.body, exchange.usage = body, bodies.usage_in(body, self._settings)
        error = bodies.error_in(exchange.body)
        if error or not response.is_success:
            return faults.refusal(response.status_code, error or body or text, response.headers, exchange.usage)
        if not exchange.body:
            return Fault("unusable", f"The reply was not a model's: {' '.join(text[:200].split())!r}", True)
        if not streamed:
            # Half a surrogate pair would make every later request impossible to encode.
            content = json.dumps(bodies.mended(body, self._settings.api), ensure_ascii=False).encode(errors="replace")
        kind = "text/event-stream" if streamed else "application/json"
        return httpx2.Response(200, content=content, headers={"content-type": kind}, request=response.request)


def _dressed(request: httpx2.Request, exchange: Exchange) -> httpx2.Request:
    headers = {name: request.headers[name] for name in _HEADERS if name in request.headers}
    headers["user-agent"] = "solvent"
    if exchange.key:
        headers["authorization"] = f"Bearer {exchange.key}"
    content = request.content
    if exchange.edit:
        content = json.dumps(exchange.edit(json.loads(content)), separators=(",", ":")).encode()
        headers["content-length"] = str(len(content))
    extensions = {"trace": exchange.trace, "timeout": httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S).as_dict()}
    return httpx2.Request(request.method, request.url, headers=headers, content=content, extensions=extensions)


async def _content(response: httpx2.Response) -> bytes:
    content = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _LARGEST_REPLY_BYTES:
                raise httpx2.ReadError("it was too large")
    finally:
        await response.aclose()
    return bytes(content)
