"""`drill`."""

import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from solvent.core import money
from solvent.core.text import count
from solvent.owner.terminal import Json, emit, say

if TYPE_CHECKING:
    from solvent.rehearsal.drills.catalog import Result

app = typer.Typer()


@app.command()
def drill(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(help="One drill. Default: all of them.")] = None,
    as_json: Json = False,
) -> None:
    """Replay known failures against a copy of your settings. It spends nothing.

    Example: solvent drill overspend
    """
    from solvent.rehearsal.drills import catalog

    chosen = list(catalog.DRILLS.values()) if name is None else [catalog.named(name)]
    own = catalog.settings_at(ctx.obj)
    tables = catalog.template_settings() if own is None else own
    if not as_json:
        whose = f"the {catalog.DEFAULT_TEMPLATE} template's settings" if own is None else "a copy of your settings"
        say(f"SIMULATED, with {whose}. Nothing is spent or sent.", bold=True)
    results = []
    for one in chosen:
        results.append(catalog.run(one, tables))
        if not as_json:
            _show(results[-1])
    broken = [result.drill.name for result in results if not result.held]
    if as_json:
        emit([result.json() for result in results])
    else:
        which = f" It did not hold in: {', '.join(broken)}." if broken else ""
        say(f"\nSolvent held in {len(results) - len(broken)} of {count(len(results), 'drill')}.{which}", bold=True)
    if broken:
        raise typer.Exit(1)


def _show(result: "Result") -> None:
    verdict, colour = ("held", "green") if result.held else ("DID NOT HOLD", "red")
    cost = money.show(result.cost, result.currency)
    say(f"\n{result.drill.name}: {verdict}, at a simulated cost of {cost}", colour=colour, bold=True)
    _line("", result.drill.failure)
    for finding in result.findings:
        _line("ok    " if finding.held else "FAIL  ", finding.text, None if finding.held else "red")
    for note in result.notes:
        _line("note  ", note, "yellow")


def _line(mark: str, text: str, colour: str | None = None) -> None:
    width = min(shutil.get_terminal_size().columns, 120)
    indent = f"  {mark}"
    say(
        textwrap.fill(text, width, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False),
        colour=colour,
    )
