"""The inbox as an MCP server, for an agent that would rather call tools than HTTP."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from solvent.core.errors import SolventError
from solvent.team.workers.inbox import Inbox
from solvent.team.workers.messages import LARGEST_BODY, Claimed, Failure, M, Progress, Result, Standing, Waiting, parse

INSTRUCTIONS = (
    "Tasks from a venture. Claim one, obey its rules, and finish or fail it before its lease expires. "
    "Reporting progress renews the lease."
)


def make_server(inbox: Inbox) -> MCPServer:
    server: MCPServer = MCPServer("solvent-inbox", instructions=INSTRUCTIONS, log_level="WARNING")

    @contextmanager
    def current() -> Iterator[Inbox]:
        try:
            inbox.venture.refresh()
            yield Inbox(inbox.venture, inbox.agent)
        except SolventError as error:
            raise ToolError(str(error)) from error

    @server.tool()
    def list_tasks() -> Waiting:
        """The tasks that can be claimed now."""
        with current() as now:
            return now.waiting()

    @server.tool()
    def claim_task() -> Claimed | str:
        """Take the oldest task, on a lease."""
        with current() as now:
            return now.claim() or "There is nothing to claim."

    @server.tool()
    def report_progress(id: str, lease: str, note: str) -> Standing:
        """Record progress, and renew the lease."""
        with current() as now:
            return now.note(id, _checked(Progress, lease=lease, note=note))

    @server.tool()
    def finish_task(
        id: str, lease: str, result: str, files: dict[str, str] | None = None, cost: float | None = None
    ) -> Standing:
        """Hand the work in. `files` is text by path. Give `cost`, in the venture's currency, only if you know it."""
        with current() as now:
            return now.finish(id, _checked(Result, lease=lease, result=result, files=files, cost=cost))

    @server.tool()
    def fail_task(id: str, lease: str, reason: str, retry: bool = True) -> Standing:
        """Give the task back. With `retry` false, nobody will try it again."""
        with current() as now:
            return now.fail(id, _checked(Failure, lease=lease, reason=reason, retry=retry))

    return server


def _checked(model: type[M], **fields: Any) -> M:
    body = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
    if len(body) > LARGEST_BODY:
        raise SolventError(f"That is over {LARGEST_BODY:,} bytes.", "Send less.")
    return parse(model, body)
