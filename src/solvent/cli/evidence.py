"""`claims`, `funnel` and `observe`."""

from typing import Annotated, Literal

import typer

from solvent.core.errors import SolventError
from solvent.owner.terminal import Json, answer, opened, say

app = typer.Typer()
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="Show at most this many, the newest first.")]


@app.command()
def claims(
    ctx: typer.Context,
    verdict: Annotated[
        Literal["verified", "contradicted", "unverified"] | None, typer.Option(help="Only these.")
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's.")] = None,
    task: Annotated[int | None, typer.Option(min=1, max=10**15, help="Only this task's.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Show what agents have claimed, and what the evidence says.

    Example: solvent claims --verdict contradicted
    """
    from solvent.owner import evidence

    venture = opened(ctx)
    found = evidence.claims(venture, limit, verdict=verdict, agent=agent, task=task)
    texts = ["\n".join(evidence.claim_lines(venture, claim)) for claim in found] or ["No claims."]
    documents = [{**vars(claim), "simulated": venture.simulated} for claim in found]
    answer(as_json, documents, "\n\n".join(["SIMULATED"] * venture.simulated + texts))


@app.command()
def funnel(
    ctx: typer.Context,
    confirm: Annotated[int | None, typer.Option(metavar="ID", help="Count a reported mark.")] = None,
    reject: Annotated[int | None, typer.Option(metavar="ID", help="Stop counting a mark.")] = None,
    why: Annotated[str, typer.Option(help="Your reason, for the journal.")] = "",
    every: Annotated[bool, typer.Option("--all", help="List every mark, and not only the reported ones.")] = False,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Show how far the venture has got towards profit, and judge what is only reported.

    Example: solvent funnel --reject 4 --why "A salesman, not a buyer"
    """
    from solvent.owner import evidence

    venture = opened(ctx)
    if confirm is not None and reject is not None:
        raise SolventError("Give --confirm or --reject, and not both.")
    if confirm is not None:
        evidence.confirm(venture, confirm, why)
    if reject is not None:
        evidence.reject(venture, reject, why)
    now = evidence.funnel(venture)
    shown = evidence.marks(venture, limit, state=None if every else "reported")
    answer(as_json, evidence.funnel_json(venture, now, shown), "\n".join(evidence.funnel_lines(venture, now, shown)))


@app.command()
def observe(ctx: typer.Context, as_json: Json = False) -> None:
    """Write and publish the journal, and check that the scheduler is alive. Exits 1 if anything is wrong.

    Example: solvent observe
    """
    from solvent.evidence.journal import files
    from solvent.runtime import observer

    venture = opened(ctx)
    seen = observer.observe(venture)
    lines = [f"Wrote {files.path_of(venture, day)}" for day in seen.written]
    if seen.published:
        lines.append(f"Published to {venture.settings.journal.remote}")
    answer(
        as_json, {**vars(seen), "folder": str(files.folder(venture)), "simulated": venture.simulated}, "\n".join(lines)
    )
    for problem in seen.problems:
        say(problem, colour="red", err=True)
    if seen.problems:
        raise typer.Exit(1)
