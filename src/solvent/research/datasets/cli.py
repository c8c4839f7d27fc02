"""`dataset`: add snapshots, and ask about them."""

from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from solvent.core.clock import span
from solvent.core.text import count
from solvent.owner.terminal import Json, answer, opened

if TYPE_CHECKING:
    from solvent.store.venture import Venture

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="dataset")
Name = Annotated[str, typer.Argument(help="The dataset, which is also its table in SQL.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="The most rows to show.")]


@group.callback(invoke_without_command=True)
def dataset(ctx: typer.Context, as_json: Json = False) -> None:
    """Dated snapshots of data, from which agents compute their figures.

    Example: solvent dataset add market listings.csv
    """
    if ctx.invoked_subcommand is None:
        list_all(ctx, as_json)


@group.command("list")
def list_all(ctx: typer.Context, as_json: Json = False) -> None:
    """Each dataset's age, snapshots and observations.

    Example: solvent dataset list
    """
    from solvent.research.datasets import owner_commands

    venture, lines = opened(ctx), []
    for it in (found := owner_commands.listing(venture)):
        age = "no snapshot yet" if it.age_s is None else f"{span(timedelta(seconds=it.age_s))} old"
        due = f", next observation due {venture.local(it.next_due_at)}" if it.next_due_at else ""
        rows = [(one.taken_at, f"snapshot {one.id}, {count(one.size, 'row')}, {one.source}") for one in it.snapshots]
        rows += [(one.due_at, "observation MISSED") for one in it.observations if one.snapshot is None]
        lines += [f"{it.name}: {age}{due}", *(f"  {venture.local(at)}  {text}" for at, text in sorted(rows))]
    answer(as_json, [*map(asdict, found)], "\n".join(lines) or "No datasets. `solvent dataset add NAME FILE` adds one.")


@group.command()
def add(
    ctx: typer.Context,
    name: Name,
    source: Annotated[str, typer.Argument(help="A CSV or JSON file, or its URL.")],
    taken: Annotated[str | None, typer.Option(help="When the data was taken. Default: now.")] = None,
    key: Annotated[str | None, typer.Option(help="The column that names an entity.")] = None,
    dates: Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read 01/02/2027.")] = None,
    decimal: Annotated[str | None, typer.Option(metavar="point|comma", help="How to read 1.234.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A column to keep as text.")] = None,
    as_json: Json = False,
) -> None:
    """Add a snapshot. It is never changed afterwards.

    Example: solvent dataset add market listings.csv --key company --taken 2027-03-01
    """
    from solvent.research.datasets import owner_commands

    it = owner_commands.add(
        opened(ctx), name, source, taken, {"key": key, "dates": dates, "decimal": decimal, "text": text}
    )
    fields = ", ".join(f"{field} ({kind}{', the key' * (field == it.key)})" for field, kind in it.fields.items())
    same = "" if it.differs else " It is the same as the one before."
    lines = [f"Added snapshot {it.id} of {name}: {count(it.size, 'row')}.{same}", f"Columns: {fields}", *it.notes]
    answer(as_json, asdict(it), "\n".join(lines))


@group.command()
def query(
    ctx: typer.Context,
    sql: Annotated[str, typer.Argument(help="One SELECT. NAME is the latest snapshot, and NAME_all all of them.")],
    limit: Limit = 100,
    as_json: Json = False,
) -> None:
    """Run read-only SQL, as agents do.

    Example: solvent dataset query "SELECT category, sum(bid) FROM market GROUP BY 1"
    """
    _show(opened(ctx), sql, limit, as_json)


@group.command()
def summary(ctx: typer.Context, name: Name, as_json: Json = False) -> None:
    """Each column of the latest snapshot: gaps, range, median and total.

    Example: solvent dataset summary market
    """
    from solvent.research.datasets import analyses, rows

    venture = opened(ctx)
    _show(venture, analyses.summary(venture, name), rows.MOST_COLUMNS, as_json)


@group.command()
def history(
    ctx: typer.Context,
    name: Name,
    entity: Annotated[str, typer.Argument(help="A value of the dataset's key.")],
    limit: Limit = 100,
    as_json: Json = False,
) -> None:
    """One entity's row in every snapshot.

    Example: solvent dataset history market Acme
    """
    from solvent.research.datasets import analyses

    venture = opened(ctx)
    _show(venture, analyses.history(venture, name, entity), limit, as_json)


@group.command()
def changes(
    ctx: typer.Context,
    name: Name,
    start: Annotated[int | None, typer.Option("--from", min=1, help="Default: the snapshot before --to.")] = None,
    end: Annotated[int | None, typer.Option("--to", min=1, help="Default: the latest snapshot.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(help="A column that measures a result.")] = None,
    limit: Limit = 100,
    as_json: Json = False,
) -> None:
    """What changed between two snapshots, marked clean, confounded or insufficient.

    Example: solvent dataset changes market --outcome clicks
    """
    from solvent.research.datasets import analyses

    venture = opened(ctx)
    _show(venture, analyses.changes(venture, name, start, end, outcome or ()), limit, as_json)


@group.command()
def anomalies(ctx: typer.Context, name: Name, limit: Limit = 100, as_json: Json = False) -> None:
    """Values, and changes since the snapshot before, that lie far from the rest.

    Example: solvent dataset anomalies market
    """
    from solvent.research.datasets import analyses

    venture = opened(ctx)
    _show(venture, analyses.anomalies(venture, name), limit, as_json)


def _show(venture: "Venture", sql: str, limit: int, as_json: bool) -> None:
    from solvent.research.datasets import owner_commands

    result = owner_commands.query(venture, sql, limit)
    table = result.table()
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    more = ["There are more rows: raise --limit."] if result.cut else [] if result.rows else ["No rows."]
    answer(as_json, {"columns": result.columns, "rows": result.rows, "cut": result.cut}, "\n".join([*lines, *more]))
