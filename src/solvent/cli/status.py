"""`status`."""

import typer

from solvent.owner.terminal import Json, emit, opened, say

app = typer.Typer()
_COLOURS = {"working": "green", "idle": "green", "new": None, "paused": "yellow"}


@app.command("status")
def show_status(ctx: typer.Context, as_json: Json = False) -> None:
    """What it is doing, what is left, and what needs you.

    Example: solvent -C molt status
    """
    from solvent.owner import status

    venture = opened(ctx)
    now = status.status(venture)
    if as_json:
        emit(now.json())
    else:
        title, *rest = status.lines(venture, now)
        say(title, colour=_COLOURS.get(now.state, "red"), bold=True)
        say("\n".join(rest))
    if now.state == "unknown":
        raise typer.Exit(1)
