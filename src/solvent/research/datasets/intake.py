"""Adds a snapshot, from a file or a URL: all of it, or nothing."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import count
from solvent.gate import news, web_pages
from solvent.memory.snapshots import Files
from solvent.research.datasets import catalog, child
from solvent.research.datasets.catalog import Snapshot
from solvent.research.datasets.rows import column_name
from solvent.research.datasets.settings import DatasetName, DatasetSettings
from solvent.research.missions.settings import MissionSettings
from solvent.store.venture import Venture

LARGEST = 300_000_000
LARGEST_FETCHED = 50_000_000


def add(
    venture: Venture, dataset: str, source: str, terms: DatasetSettings, *, by: str, taken_at: datetime | None = None
) -> Snapshot:
    try:
        TypeAdapter(DatasetName).validate_python(dataset)
    except ValidationError as error:
        raise SolventError(f"A dataset's name {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    if taken_at and taken_at > venture.now() + timedelta(minutes=5):
        raise SolventError(f"{venture.local(taken_at)} is in the future.", "Give the time when the data was taken.")
    earlier, folder = catalog.snapshots(venture, dataset), catalog.folder(venture)
    with catalog.scratch(venture) as scratch:
        is_url = source.startswith(("http://", "https://"))
        path = _download(venture, source, Path(scratch), by) if is_url else _local(Path(source))
        name = source.partition("?")[0] if is_url else Path(source).name
        job = {
            "path": str(path),
            "scratch": scratch,
            "zone": venture.settings.venture.timezone,
            "known": {field: kind for it in earlier for field, kind in it.fields.items() if kind != "empty"},
            "text": [*map(column_name, terms.text)],
            "key": column_name(terms.key) if terms.key else earlier[-1].key if earlier else None,
            "dates": terms.dates,
            "decimal": terms.decimal,
        }
        try:
            loaded = child.ask("load", job, folder)
        except SolventError as error:
            raise SolventError(f"{name}: {error.cause}", f"{error.fix} Nothing was added.".strip()) from None
        file = Files(folder).put(Path(scratch, "snapshot").read_bytes())
    return _record(venture, {"dataset": dataset, "source": name, "file": file, **loaded}, taken_at or venture.now(), by)


def _local(path: Path) -> Path:
    if not path.is_file():
        raise SolventError(f"{path} is not a file.", "Give a CSV or JSON file, or an http(s) address.")
    if path.stat().st_size > LARGEST:
        raise SolventError(f"{path} is over {LARGEST // 10**6} MB.", "Keep only the rows and columns that you need.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise SolventError(f"{path} cannot be read: {error.strerror}.") from error
    return path.resolve()


def _download(venture: Venture, url: str, scratch: Path, by: str) -> Path:
    status, content = web_pages.of(venture).download(venture, url, by, LARGEST_FETCHED)
    if not 200 <= status < 300:
        raise SolventError(f"{url.partition('?')[0]} answered {status}.", "Nothing was added.")
    (path := scratch / "download").write_bytes(content)
    return path


def _record(venture: Venture, columns: dict[str, Any], taken_at: datetime, by: str) -> Snapshot:
    store, dataset = venture.store, columns["dataset"]
    with store.write():
        number = store.next_id("snapshots")
        differs = [it.file for it in catalog.snapshots(venture, dataset, 1)] != [columns["file"]]
        data = {"snapshot": number, "dataset": dataset, "rows": columns["size"], "file": columns["file"]}
        seq = venture.log.append(
            "dataset.added",
            data | {"taken_at": taken_at, "intervention": by == OWNER},
            actor=by,
            standing="confirmed" if by == OWNER else "observed",
            body=columns["source"],
        )
        store.insert("snapshots", id=number, seq=seq, taken_at=taken_at, differs=differs, **columns)
        if differs and venture.launched_at:
            text = f"Snapshot {number} of {dataset} has {count(columns['size'], 'row')} of new data."
            news.post(
                venture,
                venture.settings.lead,
                text,
                wake="new data" if venture.settings.find(MissionSettings) else None,
            )
        return catalog.get(venture, number)
