"""Solvent's sentences name terminal commands. This rewords them for a channel that has other commands, or none."""

import re
from collections.abc import Collection
from typing import ClassVar

from solvent.core.features import Part, When
from solvent.store.venture import Venture

_COMMAND = re.compile(r"`solvent ([^`\n]+)`( on the server)?")
_IN_WORDS = {"tell": "a message here"}


class InRoom(Part):
    """The page of the control room that does what these commands do."""

    FILE = "needs"
    WHEN: ClassVar[When] = "ever on"

    def __init__(self, page: str, *commands: str) -> None:
        self.page = page
        self.commands = commands


def reword(venture: Venture, text: str, own: Collection[str] = ()) -> str:
    """`own` are the channel's commands. For any other it names the control room's page, or else the server."""

    def instead(found: re.Match[str]) -> str:
        words = found[1]
        first, _, rest = words.partition(" ")
        # A subcommand or an option is more than a chat's command of the same name can do.
        if first in own and not found[2] and not re.match(r"[a-z-]+( |$)", rest) and "--" not in rest:
            return _IN_WORDS.get(first, f"/{words}")
        pages = {command: part.page for part in venture.parts(InRoom) for command in part.commands}
        known = max((it for it in pages if f"{words} ".startswith(f"{it} ")), key=len, default=None)
        if known and not found[2]:
            return f"the control room's {pages[known]} page"
        return f"`solvent {words}` on the server"

    return _COMMAND.sub(instead, text)
