"""Sends a program's request to its provider, and reads the whole reply before the program sees any of it."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from solvent.core.settings.models import ModelSettings
from solvent.models import bodies, provider_errors
from solvent.models.bodies import Json
from solvent.models.client import Client
from solvent.models.exchange import Exchange
from solvent.models.faults import Fault
from solvent.models.gateway.dialect import events_in
from solvent.models.gateway.prompts import Prompt, encode
from solvent.models.http import ModelHttp
from solvent.models.prices import tariff
from solvent.models.quirks import Quirks
from solvent.models.session import places_at
from solvent.models.turns import Reply
from solvent.models.usage import Answer

_MISSHAPEN = (ValueError, RecursionError, LookupError, TypeError, AttributeError)
_COUNTED = ("model", "system", "instructions", "messages", "input", "tools", "tool_choice", "thinking", "text")


@dataclass
class Trip:
    """One request of a program's, and the provider's own reply to it, if one came."""

    prompt: Prompt
    headers: Mapping[str, str]
    response: httpx2.Response | None = None
    text: str = ""
    body: Json | None = None
    is_stream: bool = False


class Relay(Client):
    """For one model. It loads no SDK."""

    def __init__(self, name: str, settings: ModelSettings, key: str | None) -> None:
        self.name, self.settings, self.key = name, settings, key
        self.tariff = tariff(name, settings)
        self.places = threading.Semaphore(max(places_at(settings) - 1, 1))
        """The rest of a crowd sleeps here. One place is left for the agent and the reader."""
        self.sending: set[int] = set()
        """The threads whose calls have been sent, and are not yet booked."""
        self.lost_running = 0
        """Calls in a row that may have been billed, and gave nothing."""
        self._http = ModelHttp(settings)
        self._quirks = Quirks(settings)
        super().__init__(settings, key)

    def pass_on(self, trip: Trip, cancelled: Callable[[], bool], cap: int) -> Answer | Fault:
        self.sending.add(threading.get_ident())
        return self._exchange(lambda exchange: self._pass_on(exchange, trip, cap), cancelled)

    def count(self, trip: Trip, cancelled: Callable[[], bool]) -> int | None:
        """The prompt's tokens, if the provider counts them. That is free."""
        dialect, request = trip.prompt.dialect, trip.prompt.request
        if not dialect.count_path:
            return None
        url = dialect.url(self.settings, dialect.count_path)
        content = encode({name: request[name] for name in _COUNTED if name in request})
        got = self._run(lambda exchange: self._http.fetch(exchange, url, _headers(trip), content), cancelled)[0]
        with suppress(*_MISSHAPEN):
            if not isinstance(got, Fault) and type(tokens := json.loads(got[1])["input_tokens"]) is int and tokens > 0:
                return tokens
        return None

    async def _pass_on(self, exchange: Exchange, trip: Trip, cap: int) -> Answer | Fault:
        """A refusal of the request's form costs nothing, so the mended request goes under the same hold."""
        while True:
            result = await self._try(exchange, trip, cap)
            if isinstance(result, Answer) or not self._quirks.learn_from_refusal(result) or result.maybe_billed:
                return result
            exchange.sent, exchange.body = False, {}

    async def _try(self, exchange: Exchange, trip: Trip, cap: int) -> Answer | Fault:
        dialect, asked, trip.response = trip.prompt.dialect, trip.prompt.request, None
        request = dialect.prepare(asked, self.settings, cap)
        trip.prompt.may_shrink |= "thinking" in asked and "thinking" not in request  # earlier thinking then goes unread
        if edit := self._quirks.edit:
            with suppress(*_MISSHAPEN):  # the provider will say what is wrong with such messages
                edit(request)
            request |= {"service_tier": "flex"} if "service_tier" in asked else {}
        got = await self._http.fetch(
            exchange, dialect.url(self.settings, dialect.path), _headers(trip), encode(request)
        )
        if isinstance(got, Fault):
            return got
        trip.response, trip.text, trip.body = got[0], got[1].decode(errors="replace"), None
        trip.is_stream = trip.text.lstrip().startswith(("event:", "data:", ":"))
        with suppress(*_MISSHAPEN):
            trip.body = dialect.join(events_in(trip.text)) if trip.is_stream else json.loads(trip.text)
        return self._read(exchange, trip, trip.response)

    def _read(self, exchange: Exchange, trip: Trip, response: httpx2.Response) -> Answer | Fault:
        if isinstance(body := trip.body, dict):
            exchange.body, exchange.usage = body, bodies.usage_in(body, self.settings)
        usage = exchange.usage
        if (error := bodies.error_in(body)) or not response.is_success:
            fault = provider_errors.fault(response.status_code, error or body or trip.text, response.headers, usage)
            fault.maybe_billed |= trip.is_stream and response.is_success
            return fault
        if not exchange.body:
            return Fault("transient", "The reply was cut short, or was not a model's.", True)
        self._quirks.learn_from_reply(exchange.body)
        reply = Reply("", (), bodies.is_cut_off(exchange.body), "")
        with suppress(*_MISSHAPEN):  # it is only for the log
            words, calls = trip.prompt.dialect.said(exchange.body)
            reply = Reply(words, tuple(calls), reply.cut_off, "")
        if usage and not usage.output and (reply.text or reply.calls):
            usage = None
        return Answer(reply, usage, str(exchange.body.get("model") or self.settings.name))

    async def _close(self) -> None:
        await self._http.aclose()


def _headers(trip: Trip) -> dict[str, str]:
    return {"content-type": "application/json", **trip.prompt.dialect.headers(trip.headers)}
