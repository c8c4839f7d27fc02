"""One HTTP request to a model's provider, with the key added and the reply read whole."""

import asyncio
from collections.abc import Mapping
from functools import cache

import httpx2

from solvent.core.settings.models import ModelSettings
from solvent.models.exchange import Exchange
from solvent.models.faults import Fault

_CONNECT_TIMEOUT_S = 10
_LARGEST_REPLY_BYTES = 32_000_000
_trusted_roots = cache(httpx2.create_ssl_context)


class ModelHttp(httpx2.AsyncClient):
    def __init__(self, settings: ModelSettings) -> None:
        secure = settings.url.startswith("https://")
        # A proxy named in the environment is for the internet, not for a model on this network.
        limits = httpx2.Limits(max_connections=None, keepalive_expiry=60)
        super().__init__(trust_env=secure, limits=limits, verify=_trusted_roots())
        self._settings = settings

    async def fetch(
        self, exchange: Exchange, url: httpx2.URL | str, headers: Mapping[str, str], content: bytes
    ) -> tuple[httpx2.Response, bytes] | Fault:
        headers = {**headers, "user-agent": "solvent"}
        if exchange.key:
            headers["authorization"] = f"Bearer {exchange.key}"
        if self._settings.workspace_id:
            headers["anthropic-workspace-id"] = self._settings.workspace_id
        extensions = {"trace": exchange.trace, "timeout": httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S).as_dict()}
        request = httpx2.Request("POST", url, headers=headers, content=content, extensions=extensions)
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                response = await super().send(request, stream=True)
                return response, await _content(response)
        except (TimeoutError, httpx2.RequestError) as error:
            cause = str(error) or type(error).__name__
            if not exchange.sent:
                return Fault("transient", f"Could not connect to {request.url.netloc.decode()}: {cause}")
            if isinstance(error, TimeoutError):
                return Fault("timeout", f"No reply came within {self._settings.timeout_s:g} s.", True)
            return Fault("transient", f"The connection broke before the reply was whole: {cause}", True)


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
