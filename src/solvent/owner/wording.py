"""Solvent's sentences name terminal commands. This rewords them for a channel that has other commands, or none."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from solvent.core.features import Part, When
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.owner.chat import ChatCommand

Own = Mapping[str, Collection[str]]
"""A channel's commands, each with the subcommands and options that it takes."""
_COMMAND = re.compile(r"`solvent ([^`\n]+)`( on the server)?")
_SUBCOMMAND_OR_OPTION = re.compile(r"(?:^(?!-)|--)([a-z-]+)(?= |$)")
_NAMED_VALUE = re.compile(r"--([a-z]+) [A-Z]+\b")
_IN_WORDS = {"tell": "a message here"}


class InRoom(Part):
    """The page of the control room that does what these commands do."""

    FILE = "needs"
    WHEN: ClassVar[When] = "ever on"

    def __init__(self, page: str, *commands: str) -> None:
        self.page = page
        self.commands = commands


def in_chat(commands: "Iterable[ChatCommand]") -> Own:
    return {command.name: command.takes for command in commands}


def page_for(venture: Venture, words: str) -> str | None:
    """In words, where the control room does what this command does."""
    pages = {command: part.page for part in venture.parts(InRoom) for command in part.commands}
    known = max((it for it in pages if f"{words} ".startswith(f"{it} ")), key=len, default=None)
    return f"the control room's {pages[known]} page" if known else None


def _by_name(option: re.Match[str]) -> str:
    """A chat takes the value alone, so `--why TEXT` becomes `WHY`."""
    return option[1].upper()


def reword(venture: Venture, text: str, own: Own) -> str:
    """For a command that the channel lacks, it names the control room's page, or else the server."""

    def instead(found: re.Match[str]) -> str:
        words = found[1]
        first, _, rest = words.partition(" ")
        asked = _SUBCOMMAND_OR_OPTION.findall(rest)
        if first in own and not found[2] and all(word in own[first] for word in asked):
            return _IN_WORDS.get(first, f"/{_NAMED_VALUE.sub(_by_name, words).replace(' --', ' ')}")
        if not found[2] and (page := page_for(venture, words)):
            return page
        return f"`solvent {words}` on the server"

    return _COMMAND.sub(instead, text)
