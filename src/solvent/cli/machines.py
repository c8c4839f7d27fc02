"""`worker` and `database`: one venture on many machines."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from solvent.core.errors import SolventError
from solvent.owner.terminal import Json, answer, opened, opened_all, say

app = typer.Typer()
database = typer.Typer(
    no_args_is_help=True, help="Where the venture's log and books are kept.\n\nExample: solvent database move"
)
app.add_typer(database, name="database")


@app.command("worker")
def work_shifts(
    ctx: typer.Context,
    folders: Annotated[list[Path] | None, typer.Argument(metavar="DIR", help="The same as `run` has.")] = None,
    shifts: Annotated[int, typer.Option(min=1, max=64, help="How many to work at once.")] = 4,
) -> None:
    """Work the shifts that `solvent run` queues. Over PostgreSQL, start as many as you like.

    Example: solvent -C /shared/molt worker
    """
    from solvent.runtime import launch, worker, working

    ventures = opened_all(ctx, folders)
    launch.check_sandbox(ventures[0])
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: working.exit_now(0))
    say(f"Working for {', '.join(venture.settings.venture.name for venture in ventures)}.", err=True)
    try:
        worker.serve(ventures, until_idle=False, at_once=shifts)
    except SolventError as error:
        say(f"Error: {error}", err=True)
        working.exit_now(1)


@database.command()
def move(
    ctx: typer.Context,
    secret: Annotated[str, typer.Argument(help="The name of the secret that holds the URL.")] = "DATABASE_URL",
    as_json: Json = False,
) -> None:
    """Move the venture from SQLite to PostgreSQL.

    Example: echo DATABASE_URL=postgresql://solvent:PASSWORD@db/solvent >> .env && solvent database move
    """
    from solvent.ops import database_move

    if not secret.isidentifier():
        raise SolventError("Give the name of a secret, not the URL itself.", "Add DATABASE_URL=... to .env.")
    schema = database_move.to_postgres(opened(ctx), secret)
    answer(as_json, {"schema": schema}, f"Moved to the schema {schema}. The old file is .solvent/before-postgres.db.")
