"""The MCP sessions that this process keeps open, so that a server remembers an agent's earlier calls."""

import atexit
from pathlib import Path
from typing import TYPE_CHECKING

from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.connectors.mcp.client import Session

_kept: dict[tuple[Path, str, str], "Session"] = {}
"""By venture, agent and server. One that is in use is taken out, so no two calls share it."""


def take(venture: Venture, agent: str, server: str) -> "Session | None":
    return _kept.pop((venture.folder.root, agent, server), None)


def keep(venture: Venture, agent: str, server: str, session: "Session") -> None:
    if _kept.setdefault((venture.folder.root, agent, server), session) is not session:
        session.close()


def end(venture: Venture, agent: str) -> None:
    for key in list(_kept):
        if key[:2] == (venture.folder.root, agent) and (session := _kept.pop(key, None)):
            session.close()


@atexit.register
def end_all() -> None:
    while _kept:
        _kept.popitem()[1].close()
