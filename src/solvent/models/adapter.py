"""One request to a model through pydantic-ai. Importing this is slow, so `Client` does it in the background."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from solvent.core.settings.models import ModelSettings
from solvent.models import bodies, chatgpt, openclaw, providers
from solvent.models.connection import EXCHANGE, Exchange, Line
from solvent.models.transcript import Transcript, is_object
from solvent.models.turns import Reply, ToolSpec, Turn
from solvent.models.usage import Answer, Fault

_REFUSED = ("content_filter", "refusal")
_FAILED = ("error", "failed", "cancelled", "aborted", "insufficient_system_resource")
_CUT_OFF = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    "pause_turn",
    "schema_enforcement_failed",
)


class Adapter:
    def __init__(self, settings: ModelSettings, credentials_file: Path | None) -> None:
        self._line = Line(settings)
        self._gateway = openclaw.Gateway(settings) if settings.api == "openclaw" else None
        self._credentials_file = credentials_file
        self._settings = settings
        self._model = providers.build(settings, self._line)
        self._transcript = Transcript(settings)

    async def ask(
        self, exchange: Exchange, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn], cap: int
    ) -> Answer | Fault:
        if fault := await self._prepare(exchange):
            return fault
        EXCHANGE.set(exchange)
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
            if self._gateway:
                openclaw.unprefix(response)
            return self._outcome(response, exchange, history, cap)
        except Exception as error:  # a reply of the wrong shape can make an SDK raise anything
            return exchange.fault or _unreadable(error, exchange)

    async def close(self) -> None:
        await self._line.aclose()
        if self._gateway:
            await self._gateway.http.aclose()

    async def _prepare(self, exchange: Exchange) -> Fault | None:
        if self._gateway:
            exchange.edit = openclaw.dialect
            return await self._gateway.objection(exchange.key)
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
        if ending in _REFUSED or response.finish_reason == "content_filter":
            return Fault("unusable", "The provider's content filter refused to answer.", True, usage)
        if ending in _FAILED:
            return Fault("transient", f"The provider gave up midway: {ending}.", True, usage)
        cut_off = ending in _CUT_OFF or exchange.body.get("status") == "incomplete"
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
    return Fault("rejected", f"The request could not be made: {cause}", False)
