"""What the owner can do with datasets: list them, add a snapshot and run a query."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from solvent.books import spellings
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.validation import problems
from solvent.research.datasets import catalog, intake, observations, queries
from solvent.research.datasets.catalog import Observation, Snapshot
from solvent.research.datasets.result import Result
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.venture import Venture

SHOWN = 50


@dataclass(frozen=True)
class Dataset:
    name: str
    age_s: int | None
    """Of the latest snapshot."""
    snapshots: list[Snapshot]
    """The latest 50, oldest first, as are the observations."""
    observations: list[Observation]
    next_due_at: datetime | None


def listing(venture: Venture) -> list[Dataset]:
    return [
        _dataset(venture, name) for name in sorted({*catalog.names(venture), *venture.settings.named(DatasetSettings)})
    ]


def _dataset(venture: Venture, name: str) -> Dataset:
    taken = catalog.snapshots(venture, name, SHOWN)
    age = int((venture.now() - taken[-1].taken_at).total_seconds()) if taken else None
    return Dataset(name, age, taken, catalog.observations(venture, name, SHOWN), observations.next_due(venture, name))


def add(venture: Venture, name: str, source: str, taken: str | None, options: Mapping[str, object]) -> Snapshot:
    """`options` are laid over the dataset's settings."""
    given = {option: value for option, value in options.items() if value}
    try:
        terms = DatasetSettings.model_validate(catalog.terms(venture, name).model_dump() | given)
    except ValidationError as error:
        raise SolventError(" ".join(f"--{problem}" for problem in problems(error, DatasetSettings))) from None
    return intake.add(venture, name, source, terms, by=OWNER, taken_at=_moment(venture, taken) if taken else None)


def _moment(venture: Venture, text: str) -> datetime:
    readings = set()
    for order in ("dmy", "mdy"):
        try:
            readings.add(spellings.moment(text, order, venture.zone))
        except SolventError:
            continue
    if len(readings) != 1:
        raise SolventError(f"{text[:40]!r} is not clearly one date.", "Write it like 2027-03-01 or 2027-03-01T14:30.")
    moment = readings.pop()
    # A day with no time is read as noon, which today may be yet to come.
    return min(moment, venture.now()) if ":" not in text and venture.day_of(moment) == venture.today() else moment


def query(venture: Venture, sql: str, rows: int = 100) -> Result:
    """It is not recorded. Call it outside any transaction."""
    return queries.run(venture, sql, catalog.last_id(venture), owner_rows=rows)
