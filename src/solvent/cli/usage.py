"""What `--help` and a mistyped command line say."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from solvent.core.errors import SolventError
from solvent.core.layout import Folder

EVERYDAY = (
    *("init", "connect", "run", "status", "requests", "approve"),
    *("reject", "tell", "orders", "books", "stop", "resume"),
)
"""The commands that `--help` lists. `solvent help` lists all."""
SHOW_ALL = "solvent.show_all"
_MEANT = {"version": "--version", "start": "run", "launch": "run", "pause": "stop"}
_FIRST = ("-C", "--host")
_VALUES = {"bool": "", "int": "N", "list[int]": "N", "str": "TEXT", "list[str]": "TEXT", "path": "PATH"}


def name_values(command: Any, ctx: Any) -> None:
    """Typer would show Python's types, as in `--yes <bool>`, where a flag takes no value at all."""
    for parameter in command.get_params(ctx):
        if parameter.param_type_name == "argument":
            parameter.metavar = parameter.metavar or parameter.name.upper()
            parameter.display_type_rich = lambda ctx: None
        elif parameter.metavar is None:
            parameter.metavar = _VALUES.get(parameter.display_type(ctx).strip("<>").removesuffix(" range"))
    for inner in getattr(command, "commands", {}).values():
        if inner:  # the root's own are loaded only when called
            name_values(inner, ctx)


def refuse_other_name(word: str) -> None:
    if word in _MEANT:
        raise SolventError(f"There is no command {word!r}.", f"Did you mean `solvent {_MEANT[word]}`?")


def refuse_late_option(option: str | None, args: Sequence[str]) -> None:
    """`args` starts with the command's name, which did not know `option`."""
    if option is None or option not in _FIRST or option not in args[:-1]:
        return
    at = args.index(option)
    meant = shlex.join(["solvent", *args[at : at + 2], *args[:at], *args[at + 2 :]])
    raise SolventError(f"{option} goes before the command, so nothing was done.", f"Run: {meant}")


def refuse_early_json(option: str | None, args: Sequence[str]) -> None:
    if option == "--json":
        meant = shlex.join(["solvent", *(word for word in args if word != option), option])
        raise SolventError("--json goes after the command, so nothing was done.", f"Run: {meant}")


def refuse_extra_words(complaint: str, args: Sequence[str]) -> None:
    if not (extra := re.fullmatch(r"Got unexpected extra argument\(s\) \((.*)\)", complaint, re.DOTALL)):
        return
    if extra[1] in args[1:] and Folder(Path(extra[1])).settings.is_file():
        meant = shlex.join(["solvent", "-C", extra[1], args[0], *(word for word in args[1:] if word != extra[1])])
        raise SolventError("The venture's folder goes before the command, so nothing was done.", f"Run: {meant}")
    raise SolventError(
        f"`solvent {args[0]}` did not expect {extra[1]!r}, so nothing was done.",
        f"Leave it out, or put text of several words in quotes. `solvent {args[0]} --help` has an example.",
    )
