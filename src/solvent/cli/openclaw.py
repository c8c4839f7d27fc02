"""`import openclaw`."""

from pathlib import Path
from typing import Annotated

import typer

from solvent.core.text import count, line
from solvent.owner.terminal import Json, answer

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="import")


@group.callback()
def importing() -> None:
    """Make a venture from another agent's installation.

    Example: solvent -C molt import openclaw ~/.openclaw
    """


@group.command()
def openclaw(
    ctx: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="DIR", help="OpenClaw's folder, or just its workspace.")],
    agent: Annotated[str | None, typer.Option(help="Which of its agents. Default: its default agent.")] = None,
    as_json: Json = False,
) -> None:
    """Carry identity, memory, skills and schedules into a new venture, in the folder that -C names.

    Example: solvent -C molt import openclaw ~/.openclaw
    """
    from solvent.ops.new_venture import local_zone
    from solvent.ops.openclaw.importer import make_venture

    made = make_venture(source, ctx.obj, agent, local_zone())
    lines = [
        f"Made {made.path}, with {count(made.notes, 'note')} and {count(made.skills, 'skill')}.",
        f"\nSchedules, in {made.timezone} time:",
        *(f"  {name}: {schedule}" for name, schedule in made.schedules.items()),
        "\nNot carried over:",
        *(f"  {line(what, 300)}: {why}" for what, why in made.left),
        "\nNothing runs until you launch it. Next:",
        f"  Trim MISSION.md. Its {made.mission_bytes:,} bytes are paid for at every step.",
        "  Set the budget and check the model in solvent.toml.",
        *([f"  Put {made.key}=... in .env."] if made.key else []),
        f"  solvent -C {made.path} memory rebuild    (indexes the notes now, so that no search waits for it)",
        f"  solvent -C {made.path} run",
    ]
    document = {**vars(made), "left": [{"what": what, "why": why} for what, why in made.left]}
    answer(as_json, document, "\n".join(lines))
