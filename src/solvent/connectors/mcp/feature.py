"""MCP servers. Their lists of tools are kept in the store, so that a brief or a screen starts no server."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any

from solvent.connectors import http
from solvent.connectors.mcp import actions
from solvent.connectors.mcp.settings import McpSettings
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate import alerts
from solvent.gate.features import BeforeShift, Check, Checks, Feature, Missing, MoreActions
from solvent.store.venture import Venture


def _identity(venture: Venture, server: str) -> str:
    return sha256(
        venture.settings.named(McpSettings)[server].model_dump_json(include={"command", "url"}).encode()
    ).hexdigest()


def _kept(venture: Venture, server: str) -> dict[str, Any]:
    """Nothing, if the name has come to mean another server."""
    kept: dict[str, Any] = venture.store.get(f"mcp.{server}", {})
    return kept if kept.get("identity") == _identity(venture, server) else {}


def refresh(venture: Venture, server: str) -> None:
    from solvent.connectors.mcp import client

    tools = [
        [tool.name, tool.description or "", tool.input_schema]
        for tool in client.list_tools(venture, server)
        if re.fullmatch(r"[\w./-]{1,128}", tool.name, re.ASCII)
    ]
    venture.store.put(f"mcp.{server}", {"identity": _identity(venture, server), "day": venture.today(), "tools": tools})


def catch_up(venture: Venture) -> None:
    """Asks each server that has not been asked today."""
    for server in venture.settings.named(McpSettings):
        if _kept(venture, server).get("day") != venture.today().isoformat():
            with alerts.watching(venture, f"mcp:{server}", f"Listing the tools of {server}"):
                refresh(venture, server)


def _tools(venture: Venture, server: str) -> Iterator[actions.UseTool]:
    for name, description, schema in _kept(venture, server).get("tools", ()):
        if any(fnmatchcase(name, pattern) for pattern in venture.settings.named(McpSettings)[server].tools):
            yield actions.UseTool(server, name, description, schema)


def _actions(venture: Venture) -> list[actions.UseTool]:
    return [tool for server in venture.settings.named(McpSettings) for tool in _tools(venture, server)]


def _missing(venture: Venture) -> list[str]:
    return [item for server in venture.settings.named(McpSettings) for item in actions.missing(venture, server)]


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    for server in venture.settings.named(McpSettings):
        try:
            refresh(venture, server)
        except SolventError as error:
            yield http.failed_check(f"MCP {server}", error)
            continue
        if number := len(list(_tools(venture, server))):
            yield Check(f"MCP {server}", "pass", f"It adds {count(number, 'action')}.")
        else:
            yield Check(f"MCP {server}", "warn", "It answers, but adds no action.", f"Check mcp.{server}.tools.")


FEATURE = Feature(
    MoreActions(_actions), BeforeShift(lambda venture, _: catch_up(venture)), Missing(_missing), Checks(_checks)
)
