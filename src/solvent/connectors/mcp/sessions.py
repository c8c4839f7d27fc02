"""The MCP sessions that this process keeps open, so that a server remembers an agent's earlier calls."""

import atexit
from pathlib import Path
from typing import Protocol

from solvent.store.venture import Venture


class Open(Protocol):
    """A session. The SDK is not imported here, since most shifts end without having needed it."""

    def close(self) -> None: ...


_kept: dict[tuple[Path, str, str], Open] = {}
"""By venture, agent and server. One that is in use is taken out, so no two calls share it."""


def take(venture: Venture, agent: str, server: str) -> Open | None:
    return _kept.pop((venture.folder.root, agent, server), None)


def keep(venture: Venture, agent: str, server: str, session: Open) -> None:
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
