"""The table `journal_days`: each day whose page is finished, with its figures and the log's head at its end."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from solvent.store.venture import Venture

Figures = dict[str, list[str]]
"""By title, the day's amount and the total to date, as they are shown."""


@dataclass(frozen=True)
class ClosedDay:
    day: date
    seq: int
    hash: str
    money: Figures | None
    corrections: list[list[str]] | None = None
    """When each was made, and what it changed."""
    checked: bool = False
    """The page is known to have agreed with the books."""
    revised: bool = False
    """The page has changed since it was published."""


def save(venture: Venture, closed: ClosedDay) -> None:
    """To replace a day, call it inside `store.write()`."""
    venture.store.run("DELETE FROM journal_days WHERE day = ?", closed.day)
    venture.store.insert("journal_days", **vars(closed))


def get(venture: Venture, day: date) -> ClosedDay | None:
    return venture.store.row(ClosedDay, "SELECT * FROM journal_days WHERE day = ?", day)


def since(venture: Venture, first: date = date.min) -> list[ClosedDay]:
    return venture.store.rows(ClosedDay, "SELECT * FROM journal_days WHERE day >= ? ORDER BY day", first)


def first(venture: Venture) -> date | None:
    return venture.store.column(date, "SELECT MIN(day) FROM journal_days")[0]


def last(venture: Venture) -> date | None:
    return venture.store.column(date, "SELECT MAX(day) FROM journal_days")[0]


def first_unchecked(venture: Venture) -> date | None:
    return venture.store.column(date, "SELECT MIN(day) FROM journal_days WHERE checked = 0")[0]


def revised(venture: Venture) -> list[date]:
    return venture.store.column(date, "SELECT day FROM journal_days WHERE revised = 1")


def set_revised(venture: Venture, days: Iterable[date], *, to: bool) -> None:
    venture.store.run_many("UPDATE journal_days SET revised = ? WHERE day = ?", ([to, day] for day in days))


def set_checked(venture: Venture, day: date) -> None:
    venture.store.run("UPDATE journal_days SET checked = 1 WHERE day = ?", day)


def remove_since(venture: Venture, first: date) -> None:
    venture.store.run("DELETE FROM journal_days WHERE day >= ?", first)
