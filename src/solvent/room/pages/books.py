"""The books, the entries behind each figure, and the exports."""

from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from solvent.books import export, movements, reversals
from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.owner import feed
from solvent.owner.books import capital_lines, entries, entry_words, figure_entries, order_list, summary
from solvent.owner.books.figure_entries import Scope
from solvent.owner.room_parts import Values
from solvent.room import charts
from solvent.room.responses import Visit
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
MOST_ROWS = 20
MOST_ENTRIES = 5


def accounts(venture: Venture, days: int) -> dict[str, Any]:
    """What the page and the shared report have in common."""
    report = summary.report(venture, days)
    drawn = [(day.day, day.figures.profit, day.cumulative, day.economic_cumulative) for day in report.days]
    return {"books": report, "profit_chart": charts.profit(drawn)}


@router.page("/books", "books.html")
def books_page(venture: Venture, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Values:
    orders = order_list.listed_orders(venture, 8)[::-1][:MOST_ROWS]
    return {
        **accounts(venture, days),
        "days": days,
        "capital": capital_lines.lines(venture),
        "rows": movements.latest(venture, MOST_ROWS),
        "withdrawable": entries.withdrawable(venture),
        "entered": [
            (event, feed.describe(venture, event))
            for event in reversals.latest(venture, MOST_ENTRIES)
            if not reversals.is_reversed(venture, event.seq)
        ],
        "orders": [(order, order_list.state_of(venture, order)) for order in orders],
    }


@router.get("/books/export.{form}")
def exported(visit: Visit, form: Literal["csv", "beancount"]) -> Response:
    """By way of a file, so that a slow download holds no transaction open."""
    write = export.spreadsheet if form == "csv" else export.beancount
    with visit.venture.another() as venture, venture.store.read(), NamedTemporaryFile(delete=False) as file:
        file.writelines(text.encode() for text in write(venture))
    tidy = BackgroundTask(Path(file.name).unlink)
    return FileResponse(file.name, media_type="text/plain", filename=f"books.{form}", background=tidy)


@router.page("/books/{figure}", "entries.html")
def entries_page(venture: Venture, figure: str, scope: Annotated[Scope, Depends()], before: int = 0) -> Values:
    if figure not in figure_entries.FIGURES:
        raise SolventError(f"There is no figure {figure[:40]!r}.", nearest(figure, figure_entries.FIGURES))
    if scope.at is not None:
        scope = Scope(at=min(max(scope.at, 1), venture.log.head()[0]))
    return {
        "figure": figure,
        "heading": figure_entries.FIGURES[figure][0],
        "scope": scope,
        "asked": vars(scope),
        "moment": venture.log.event(scope.at) if scope.at else None,
        "before": before,
        "trace": figure_entries.trace(venture, figure, scope, before or None),
        "describe": partial(entry_words.of_entry, venture),
    }
