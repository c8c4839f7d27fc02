"""The snapshots that a venture has. None is ever changed."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.database import Row
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Snapshot:
    id: int
    seq: int
    dataset: str
    taken_at: datetime
    source: str
    file: str
    size: int
    """Rows."""
    fields: dict[str, str]
    """Each column's kind: integer, number, date, time, flag, text or empty."""
    key: str | None
    notes: list[str]
    """What reading it left out or took as a unit."""
    differs: bool
    """From the dataset's snapshot before it."""


def _snapshot(row: Row) -> Snapshot:
    return Snapshot(**{**row, "fields": dict(row["fields"]), "differs": bool(row["differs"])})


def folder(venture: Venture) -> Path:
    return venture.folder.state / "datasets"


def scratch(venture: Venture) -> "TemporaryDirectory[str]":
    """Beside the snapshots, since /tmp may be memory. What a killed process left there goes after an hour."""
    folder(venture).mkdir(exist_ok=True)
    for left in folder(venture).glob(".scratch*"):
        with suppress(FileNotFoundError):
            if left.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(left)
    return TemporaryDirectory(dir=folder(venture), prefix=".scratch")


def terms(venture: Venture, dataset: str) -> DatasetSettings:
    return venture.settings.named(DatasetSettings).get(dataset) or DatasetSettings()


def last_id(venture: Venture) -> int:
    return int(venture.store.value("SELECT COALESCE(MAX(id), 0) FROM snapshots"))


def names(venture: Venture) -> list[str]:
    return [row["dataset"] for row in venture.store.all("SELECT DISTINCT dataset FROM snapshots ORDER BY dataset")]


def snapshots(venture: Venture, dataset: str, last: int = 1_000_000) -> list[Snapshot]:
    """In the order in which they were taken."""
    sql = "SELECT * FROM snapshots WHERE dataset = ? ORDER BY taken_at DESC, id DESC LIMIT ?"
    return [_snapshot(row) for row in reversed(venture.store.all(sql, dataset, last))]


def get(venture: Venture, snapshot_id: int) -> Snapshot:
    if 0 < snapshot_id < 2**62 and (row := venture.store.one("SELECT * FROM snapshots WHERE id = ?", snapshot_id)):
        return _snapshot(row)
    raise SolventError(f"There is no snapshot {snapshot_id}.")


def latest(venture: Venture, dataset: str) -> Snapshot:
    if found := snapshots(venture, dataset, 1):
        return found[0]
    raise SolventError(f"There is no snapshot of {dataset[:60]!r}.", nearest(dataset, names(venture)))


def missed(venture: Venture, dataset: str, after: datetime, before: datetime) -> int:
    """Observations that were due between the two times and not made."""
    sql = "SELECT COUNT(*) FROM observations WHERE dataset = ? AND due_at > ? AND due_at < ? AND snapshot IS NULL"
    return int(venture.store.value(sql, dataset, after, before))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def faults(venture: Venture) -> Iterator[str]:
    for row in venture.store.all("SELECT MIN(id) AS id, file FROM snapshots GROUP BY file"):
        path = folder(venture) / row["file"]
        if not path.is_file() or digest(path) != row["file"]:
            yield f"The data of snapshot {row['id']} is missing or was edited."
