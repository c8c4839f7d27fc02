"""Each MCP server's list of tools. It is kept in the store, so that a brief or a screen starts no server."""

import re
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Any

from solvent.connectors.mcp.settings import McpSettings
from solvent.gate import alerts
from solvent.gate.catalogs import Catalog
from solvent.gate.features import Feature
from solvent.store.facts import Fact
from solvent.store.venture import Venture

PREFIX = "mcp."


@dataclass(frozen=True)
class ToolList:
    identity: str
    """A hash of the server's command or address."""
    day: date
    tools: list[list[Any]]
    """Each one's name, description and schema."""


def _fact(server: str) -> Fact[ToolList | None]:
    return Fact[ToolList | None](PREFIX + server, None)


def _identity(venture: Venture, server: str) -> str:
    settings = venture.settings.named(McpSettings)[server]
    return sha256(settings.model_dump_json(include={"command", "url"}).encode()).hexdigest()


def kept(venture: Venture, server: str) -> ToolList | None:
    """None also if the name has come to mean another server."""
    found = _fact(server).get(venture)
    return found if found and found.identity == _identity(venture, server) else None


def refresh(venture: Venture, server: str) -> None:
    from solvent.connectors.mcp import client

    tools: list[list[Any]] = [
        [tool.name, tool.description or "", tool.input_schema]
        for tool in client.list_tools(venture, server)
        if re.fullmatch(r"[\w./-]{1,128}", tool.name, re.ASCII)
    ]
    _fact(server).put(venture, ToolList(_identity(venture, server), venture.today(), tools))


def update(venture: Venture) -> None:
    """Asks each server that has not been asked today."""
    for server in venture.settings.named(McpSettings):
        if (found := kept(venture, server)) is None or found.day != venture.today():
            with alerts.watching(venture, f"mcp:{server}", f"Listing the tools of {server}"):
                refresh(venture, server)


FEATURE = Feature(Catalog(PREFIX, update))
