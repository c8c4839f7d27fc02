"""What every command uses."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solvent.core.text import printable

if TYPE_CHECKING:
    from solvent.store.venture import Venture

OPEN = "open_venture"
"""Where the command's frame leaves the function that opens a venture."""
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Agent = Annotated[str | None, typer.Argument(help="Default: the lead, or the only one.")]


def storable(number: int | None) -> int | None:
    """The callback of a number that goes into a query as it is."""
    if number is not None and abs(number) >= 2**63:
        raise typer.BadParameter("It is too large.")
    return number


def opened(ctx: typer.Context) -> "Venture":
    """The venture that -C names. It is closed when the command ends."""
    venture: Venture = ctx.with_resource(ctx.meta[OPEN](ctx.obj))
    if venture.folder.simulated.exists():
        say("SIMULATED: this is a rehearsal, with no real money or people.", colour="magenta", err=True)
    return venture


def opened_all(ctx: typer.Context, folders: list[Path] | None) -> "list[Venture]":
    """These ventures, or with none named, the one that -C names."""
    return [ctx.with_resource(ctx.meta[OPEN](ctx.obj / folder)) for folder in folders or [Path()]]


def say(text: str = "", *, colour: str | None = None, bold: bool = False, err: bool = False) -> None:
    """Safe for agents' and customers' text, which cannot then move the cursor or hide a line."""
    plain = bool(os.environ.get("NO_COLOR")) or not (colour or bold)
    typer.echo(printable(text) if plain else typer.style(printable(text), fg=colour, bold=bold), err=err)


@contextmanager
def working(doing: str) -> Iterator[None]:
    """On a terminal, a spinner and the time so far. It leaves no trace."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), doing, TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
    ) as progress:
        progress.add_task("", total=None)
        yield


def emit(document: Any) -> None:
    """One JSON document on one line."""
    print(json.dumps(document, default=_iso), flush=True)


def _iso(value: date) -> str:
    return value.isoformat()


def answer(as_json: bool, document: Any, text: str) -> None:
    if as_json:
        emit(document)
    else:
        say(text)
