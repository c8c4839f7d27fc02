"""Asks a model one question, in one HTTP request. Retries and money are the caller's."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from solvent.core.settings.models import ModelSettings
from solvent.models import bodies
from solvent.models.exchange import Exchange
from solvent.models.faults import Fault
from solvent.models.turns import ToolSpec, Turn
from solvent.models.usage import Answer

if TYPE_CHECKING:
    from solvent.models.adapter import Adapter

T = TypeVar("T")
_POLL_S = 0.05
_IMPORTING = threading.Lock()
"""The SDKs import in circles, so two threads loading them at once can each see half a module."""


class Client:
    """Threads can share one. Requests run on a thread of its own, so that the caller can always walk away."""

    def __init__(self, settings: ModelSettings, key: str | None, credentials_file: Path | None = None) -> None:
        self._settings = settings
        self._key = key.strip() if key else None
        self._credentials_file = credentials_file
        self._adapter: Adapter | None = None
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        threading.Thread(target=self._serve, name="model", daemon=True).start()

    def ask(
        self,
        system: str,
        tools: Sequence[ToolSpec],
        history: Sequence[Turn],
        max_output_tokens: int,
        cancelled: Callable[[], bool],
    ) -> Answer | Fault:
        turns = tuple(history)
        return self._exchange(lambda exchange: self._ask(exchange, system, tools, turns, max_output_tokens), cancelled)

    def _exchange(
        self, work: Callable[[Exchange], Coroutine[Any, Any, Answer | Fault]], cancelled: Callable[[], bool]
    ) -> Answer | Fault:
        outcome, exchange = self._run(work, cancelled)
        if outcome.usage is None and bodies.has_impossible_usage(exchange.body, self._settings):
            outcome = replace(outcome, impossible_usage=True)
        if isinstance(outcome, Fault) and exchange.key:
            return replace(outcome, reason=outcome.reason.replace(exchange.key, "[key]"))
        return outcome

    def _run(
        self, work: Callable[[Exchange], Coroutine[Any, Any, T]], cancelled: Callable[[], bool]
    ) -> tuple[T | Fault, Exchange]:
        exchange = Exchange(self._key)
        if cancelled():
            return Fault("cancelled", "The call was abandoned."), exchange
        if self._key and not (self._key.isascii() and self._key.isprintable()):
            reason = f"{self._settings.key} holds characters that no key has. Paste it again."
            return Fault("no_access", reason), exchange
        future = asyncio.run_coroutine_threadsafe(work(exchange), self._loop)
        try:
            while not wait([future], _POLL_S).done and not cancelled():
                pass
        finally:
            exchange.abandoned = True
            future.cancel()
        if future.cancelled():
            return Fault("cancelled", "The call was abandoned.", exchange.sent, exchange.usage), exchange
        return future.result(), exchange

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._closing.set)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        await self._closing.wait()
        await self._close()

    async def _close(self) -> None:
        if self._adapter:
            await self._adapter.close()

    async def _ask(
        self, exchange: Exchange, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn], cap: int
    ) -> Answer | Fault:
        if self._adapter is None:
            with _IMPORTING:
                from solvent.models.adapter import Adapter

                self._adapter = Adapter(self._settings, self._credentials_file)
        return await self._adapter.ask(exchange, system, tools, history, cap)
