"""`audit`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from solvent.owner.terminal import Json, answer, say, working

app = typer.Typer()


@app.command()
def audit(
    path: Annotated[Path, typer.Argument(help="A git repository, OpenClaw's folder or transcript, or JSON Lines.")],
    as_json: Json = False,
) -> None:
    """Find loops and stalls in any agent's history. Needs no venture.

    Example: solvent audit ~/.openclaw
    """
    from solvent.audit import report
    from solvent.audit.history import audit_path

    with working("Reading"):
        history = audit_path(path, lambda warning: say(warning, err=True))
    answer(as_json, report.as_json(history), report.as_text(history, min(shutil.get_terminal_size().columns, 100)))
