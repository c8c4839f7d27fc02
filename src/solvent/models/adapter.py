"""One request to a model through pydantic-ai. Importing this is slow, so `Client` does it in the background."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_core import from_json, to_json

from solvent.core.settings.models import ModelSettings
from solvent.models import bodies, chatgpt, openclaw, provider_errors, providers
from solvent.models.exchange import Exchange
from solvent.models.faults import Fault
from solvent.models.http import ModelHttp
from solvent.models.quirks import Quirks
from solvent.models.transcript import Transcript, is_object
from solvent.models.turns import Reply, ToolSpec, Turn
from solvent.models.usage import Answer

_FAILED = ("error", "failed", "cancelled", "aborted", "insufficient_system_resource")
_JSON = {"content-type": "application/json", "accept": "application/json"}
_EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class Adapter:
    def __init__(self, settings: ModelSettings, credentials_file: Path | None) -> None:
        self._http = _HttpClient(settings)
        self._openclaw = openclaw.SettingsCheck(settings) if settings.api == "openclaw" else None
        self._credentials_file = credentials_file
        self._settings = settings
        self._model = providers.build(settings, self._http, self._http.post_once)
        self._transcript = Transcript(settings)
        self._quirks = Quirks(settings)

    async def ask(
        self, exchange: Exchange, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn], cap: int
    ) -> Answer | Fault:
        """A refusal of the request's form costs nothing, so the mended request goes under the same hold."""
        while True:
            result = await self._ask_once(exchange, system, tools, history, cap)
            if isinstance(result, Answer):
                return result
            learnt = self._quirks.learn_from_refusal(result) or self._transcript.learn_from_refusal(result, history)
            if result.maybe_billed or not learnt:
                return result
            exchange.sent, exchange.body, exchange.fault = False, {}, None

    async def _ask_once(
        self, exchange: Exchange, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn], cap: int
    ) -> Answer | Fault:
        if fault := await self._prepare(exchange):
            return fault
        _EXCHANGE.set(exchange)
        definitions = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in tools
        ]
        messages = self._transcript.messages(system, history)
        try:
            response = await model_request(
                self._model,
                messages,
                model_settings=providers.capped(self._model, cap),
                model_request_parameters=ModelRequestParameters(function_tools=definitions),
                instrument=False,
            )
            if self._openclaw:
                openclaw.unprefix(response)
            self._quirks.learn_from_reply(exchange.body)
            return self._outcome(response, exchange, history, cap)
        except Exception as error:  # a reply of the wrong shape can make an SDK raise anything
            return exchange.fault or _unreadable(error, exchange)

    async def close(self) -> None:
        await self._http.aclose()
        if self._openclaw:
            await self._openclaw.http.aclose()

    async def _prepare(self, exchange: Exchange) -> Fault | None:
        exchange.edit = self._quirks.edit
        if self._openclaw:
            exchange.edit = openclaw.dialect
            return await self._openclaw.fault(exchange.key)
        if self._settings.api == "chatgpt":
            # In a thread, which abandoning the call does not interrupt: a renewal cut short would lose the sign-in.
            token = await asyncio.to_thread(chatgpt.access_token, self._credentials_file)
            if isinstance(token, Fault):
                return token
            exchange.key, exchange.edit = token, chatgpt.namespaced
        return None

    def _outcome(
        self, response: ModelResponse, exchange: Exchange, history: Sequence[Turn], cap: int
    ) -> Answer | Fault:
        ending, usage = bodies.ending_in(exchange.body), exchange.usage
        if response.finish_reason == "content_filter":
            return Fault("filtered", "The provider's content filter refused to answer.", True, usage)
        if ending in _FAILED:
            return Fault("transient", f"The provider gave up midway: {ending}.", True, usage)
        cut_off = bodies.is_cut_off(exchange.body)
        reply = self._transcript.reply(response, history, cut_off)
        if usage and usage.output >= cap and not _has_whole_calls(reply):
            reply = self._transcript.reply(response, history, cut_off=True)  # llama.cpp can call this "completed"
        if usage and not usage.output and (reply.text or reply.calls):
            usage = None
        return Answer(reply, usage, response.model_name or self._settings.name)


def _has_whole_calls(reply: Reply) -> bool:
    """Some servers replace cut-off arguments with `{}`."""
    return bool(reply.calls) and all(is_object(c.arguments) and c.arguments != "{}" for c in reply.calls)


def _unreadable(error: Exception, exchange: Exchange) -> Fault:
    cause = " ".join(repr(error.__cause__ or error).split())[:300]
    if exchange.sent:
        return Fault("unusable", f"The reply could not be read: {cause}", True, exchange.usage)
    return Fault("rejected", f"The request could not be made: {cause}")


class _NoReply(Exception):
    """Leaves the SDK with no reply, so that it has nothing to retry. The exchange holds the fault."""


class _HttpClient(ModelHttp):
    """Sends one request for each hold, and reads the reply before the SDKs do."""

    async def send(self, request: httpx2.Request, **_options: Any) -> httpx2.Response:
        raise _NoReply("a request of the SDK's own")

    async def post_once(self, url: httpx2.URL, headers: Mapping[str, str], body: bodies.Json) -> bytes:
        exchange = _EXCHANGE.get()
        if exchange.sent:
            raise _NoReply("a second request under one hold")
        content = to_json(body)
        if exchange.edit:  # of a copy, since the next request shares this one's messages
            content = to_json(exchange.edit(from_json(content)))
        headers = {**headers, **_JSON, "accept-encoding": self.headers["accept-encoding"]}
        got = await self.fetch(exchange, url, headers, content)
        outcome = got if isinstance(got, Fault) else self._read(*got, exchange)
        if isinstance(outcome, Fault):
            exchange.fault = outcome
            raise _NoReply(outcome.reason)
        return outcome

    def _read(self, response: httpx2.Response, content: bytes, exchange: Exchange) -> bytes | Fault:
        text = content.decode(errors="replace")
        streamed = self._settings.api == "chatgpt" and text.lstrip().startswith(("event:", "data:", ":"))
        try:
            body = bodies.last_event(text) if streamed else json.loads(text)
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, dict):
            exchange.body, exchange.usage = body, bodies.usage_in(body, self._settings)
        error = bodies.error_in(body)
        if error or not response.is_success:
            said = error or body or text
            return provider_errors.fault(response.status_code, said, response.headers, exchange.usage)
        if fault := bodies.spoiled(exchange.body, exchange.usage):
            return fault
        if not exchange.body:
            return Fault("unusable", f"The reply was not a model's: {' '.join(text[:200].split())!r}", True)
        if not streamed:
            # Half a surrogate pair would make every later request impossible to encode.
            content = json.dumps(bodies.mended(body, self._settings.api), ensure_ascii=False).encode(errors="replace")
        return content
