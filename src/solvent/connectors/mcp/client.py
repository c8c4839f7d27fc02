"""One exchange with an MCP server. A program is started for it and ended after it, so none outlives a stop."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, TextIO, TypeVar

import anyio
import httpx2
from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, CallToolResult, TextContent, Tool

from solvent.connectors import http
from solvent.connectors.mcp.settings import McpSettings
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate import writes
from solvent.gate.action import Failed
from solvent.store.venture import Venture

T = TypeVar("T")
MOST_PAGES = 50


def list_tools(venture: Venture, server: str) -> list[Tool]:
    async def ask(client: Client) -> list[Tool]:
        tools, cursor = list[Tool](), None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return tools

    return _Exchange(venture, server).run(ask)


def call_tool(venture: Venture, server: str, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """What it said, and whether it said that it failed."""

    async def ask(client: Client) -> CallToolResult:
        return await client.call_tool(tool, arguments)

    result = _Exchange(venture, server).run(ask)
    parts = [_text(part) for part in result.content]
    if not parts and result.structured_content is not None:
        parts = [venture.store.encode(result.structured_content)]
    return "\n".join(parts), bool(result.is_error)


def _text(part: Any) -> str:
    if isinstance(part, TextContent):
        return part.text
    inside = getattr(part, "resource", part)
    return str(getattr(inside, "text", None) or f"[{part.type} {getattr(inside, 'uri', 'left out')}]")


class _Exchange:
    def __init__(self, venture: Venture, server: str) -> None:
        self._venture, self._name = venture, f"The MCP server {server}"
        self._settings = venture.settings.named(McpSettings)[server]
        self._run = writes.current()
        self._asked = False
        self._refusal: SolventError | None = None
        names = {**self._settings.env, **({"token": self._settings.token} if self._settings.token else {})}
        with http.before_the_effect():
            self._secrets = {key: venture.secrets.require(name) for key, name in names.items()}

    def run(self, ask: Callable[[Client], Awaitable[T]]) -> T:
        answers: list[T] = []
        with tempfile.TemporaryFile("w+", errors="replace") as stderr:
            try:
                asyncio.run(self._talk(ask, answers, stderr))
            except Exception as error:  # the SDK raises many kinds, in groups; an untidy ending spoils no answer
                if not answers:
                    stderr.seek(0)
                    raise self._fault(error, stderr.read(100_000)[-300:]) from error
        if not answers:
            raise self._fault(TimeoutError("it took too long, or the venture was stopped"), "")
        return answers[0]

    async def _talk(self, ask: Callable[[Client], Awaitable[T]], answers: list[T], stderr: TextIO) -> None:
        async with anyio.create_task_group() as group, AsyncExitStack() as stack:
            if self._run:
                group.start_soon(self._watch, self._run, group.cancel_scope)
            group.cancel_scope.deadline = anyio.current_time() + self._settings.timeout_s
            transport = await self._transport(stack, stderr)
            client = await stack.enter_async_context(Client(transport, validate_tool_results=False))
            group.cancel_scope.deadline = anyio.current_time() + self._settings.timeout_s
            writes.starting(self._run)
            self._asked, self._refusal = True, None
            answers.append(await ask(client))
            await stack.aclose()
            group.cancel_scope.cancel()

    async def _watch(self, run: writes.Run, scope: anyio.CancelScope) -> None:
        with suppress(writes.Halted):
            while True:
                run.check()
                await anyio.sleep(0.05)
        scope.cancel()

    async def _transport(self, stack: AsyncExitStack, stderr: TextIO) -> Any:
        settings = self._settings
        if settings.url is None:
            program, *words = settings.command
            root = self._venture.folder.root
            return stdio_client(StdioServerParameters(command=program, args=words, env=self._secrets, cwd=root), stderr)
        headers = {"Authorization": f"Bearer {self._secrets['token']}"} if settings.token else {}
        web = httpx2.AsyncClient(
            headers=headers, timeout=settings.timeout_s, event_hooks={"response": [self._note_refusal]}
        )
        return streamable_http_client(settings.url, http_client=await stack.enter_async_context(web))

    async def _note_refusal(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._refusal = http.fault(self._name, response.status_code, headers=response.headers)

    def _fault(self, error: BaseException, stderr: str) -> SolventError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = line(f"{error or type(error).__name__} {stderr}", 500)
        if isinstance(self._refusal, Failed):
            return Failed(f"{self._refusal.cause} {said}", self._refusal.fix, temporary=self._refusal.temporary)
        if not self._asked:
            return Failed(f"{self._name} did not start or answer: {said}", temporary=True)
        invalid = isinstance(error, MCPError) and error.code in (INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND)
        if invalid and self._refusal is None:
            return Failed(f"{self._name} refused: {said}")
        return http.NoAnswer(f"{self._name} gave no answer: {said}")
