"""`skills`."""

import typer

from solvent.core.text import count, line
from solvent.owner.terminal import Json, answer, opened

app = typer.Typer()


@app.command()
def skills(ctx: typer.Context, as_json: Json = False) -> None:
    """The skills in the workspace, and which are used.

    Example: solvent skills
    """
    from solvent.owner import workspace

    venture = opened(ctx)
    rows, lines = workspace.skill_rows(venture), []
    for row in rows:
        use = (
            f"{count(row.shifts, 'shift')}, last {venture.day_of(row.last_used_at)}"
            if row.last_used_at
            else "never used"
        )
        about = f"Cannot be used: {row.problem}" if row.problem else line(row.description, 70)
        lines.append(f"{line(row.name):24}  {use:26}  {about}")
    text = "\n".join(lines) or "No skills yet. To add one, copy its folder to workspace/skills/."
    answer(as_json, [vars(row) for row in rows], text)
