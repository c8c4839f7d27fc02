"""`readings`."""

from textwrap import indent
from typing import Annotated

import typer

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.owner.terminal import Json, answer, opened

app = typer.Typer()


@app.command("readings")
def list_readings(
    ctx: typer.Context,
    number: Annotated[int | None, typer.Argument(metavar="ID", min=1, max=2**62, help="Only this reading.")] = None,
    yours: Annotated[str | None, typer.Argument(metavar="ANSWER", help="Overrule it with this answer.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Show this many, the latest.")] = 20,
    as_json: Json = False,
) -> None:
    """See how the reader, the model that screens texts, judged each one, or overrule it.

    Example: solvent readings
    """
    from solvent.owner import readings

    venture = opened(ctx)
    said = readings.overrule(venture, number, yours.lower()) if number and yours is not None else ""
    found = readings.latest(venture, 1, number + 1) if number else readings.latest(venture, limit)[::-1]
    if number and [it.id for it in found] != [number]:
        raise SolventError(f"There is no reading {number}.", "`solvent readings` lists them.")
    texts = [
        f"{it.id}  {venture.local(it.at)}  {it.question}: {it.answer or it.why_none}{' (by you)' * it.by_owner}\n"
        + indent(it.text if number else line(it.text, 160), "    ")
        for it in found
    ]
    how = "`solvent readings ID` shows one whole, and `solvent readings ID ANSWER` overrules it."
    if number:
        how = f"`solvent readings {number} ANSWER` overrules it. Answers: {', '.join(found[0].answers)}."
    text = said or ("\n".join([*texts, "", how]) if found else "Nothing has been read.")
    answer(as_json, [{**vars(it), "id": str(it.id)} for it in found], text)
