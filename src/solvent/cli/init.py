"""`init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.core.text import line
from solvent.owner.terminal import Json, answer

app = typer.Typer()


@app.command()
def init(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the venture will live.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing and call nothing.")] = False,
    template: Annotated[str, typer.Option(metavar="NAME", help="operator, survivor, studio or research.")] = "operator",
    as_json: Json = False,
) -> None:
    """Make a venture: a few questions, and a check that its model can use tools.

    Example: solvent init molt
    """
    from solvent.cli import interview
    from solvent.models import probe
    from solvent.ops import new_venture

    root = ctx.obj / folder
    new_venture.require_vacant(root)
    new_venture.template_folder(template)
    name = line(root.resolve().name.replace("-", " ").replace("_", " ").title(), 80) or "Venture"
    inherited = any(Folder(root).workspace.glob("*"))
    if yes:
        model = next((found.settings for found in probe.hosted(os.environ)), new_venture.DEFAULT_MODEL)
        answers, secrets = new_venture.Answers(name, interview.local_zone(), model=model), dict[str, str]()
    else:
        try:
            answers, secrets = interview.ask(name)
        except typer.Abort:
            raise SolventError("The questions were not answered, so nothing was made.", "--yes asks none.") from None
    made = new_venture.from_template(root, template, answers, secrets)
    if not yes:
        interview.fetch_memory_model(made)
    key = answers.model.key
    lacking = (
        f"Put {key}=... in .env, or name another model in solvent.toml."
        if key and key not in {*secrets, *os.environ}
        else ""
    )
    command = shlex.join(["solvent", "-C", str(root)])
    steps = [
        f"Read MISSION.md and solvent.toml. The budget is {money.show(money.micros(answers.budget), 'USD')}.",
        lacking,
        "workspace/ was there already. Move out of it all that agents must not read or change." if inherited else "",
        "Add the data and a worker's token, as the top of solvent.toml says." if template == "research" else "",
        f"{command} doctor   # tries the model, the sandbox and each connector",
        f"{command} run      # launches it: spending starts",
    ]
    text = "\n".join(
        [f"Made {made.root}. Nothing runs until you launch it. Next:", *(f"  {step}" for step in steps if step)]
    )
    answer(as_json, {"path": str(made.root), "template": template}, text)
