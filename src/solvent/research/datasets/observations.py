"""Scheduled observations. Each is met by a snapshot, collected or the owner's, or is recorded as missed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from solvent.core import schedule
from solvent.core.events import SOLVENT
from solvent.core.text import count
from solvent.gate import alerts, news
from solvent.gate.features import Chore, Feature
from solvent.gate.stop import is_stopped
from solvent.research.datasets import catalog
from solvent.research.datasets.settings import DatasetSettings
from solvent.store import gaps
from solvent.store.venture import Venture
from solvent.venture import life

RETRY = timedelta(minutes=10)


@dataclass(frozen=True)
class Observation:
    dataset: str
    due_at: datetime
    seq: int
    snapshot: int | None
    """None if it was missed."""


def past(venture: Venture, dataset: str, last: int) -> list[Observation]:
    sql = "SELECT * FROM observations WHERE dataset = ? ORDER BY due_at DESC LIMIT ?"
    return [Observation(**row) for row in reversed(venture.store.all(sql, dataset, last))]


def _slots(venture: Venture, dataset: str) -> Iterator[datetime]:
    """Those not yet met or missed. A new or edited schedule counts from when it is first seen."""
    written, kept = catalog.terms(venture, dataset).schedule, venture.store.get(f"observing:{dataset}", {})
    if written is None or venture.launched_at is None:
        return iter(())
    after = datetime.fromisoformat(kept["after"]) if kept.get("schedule") == written else venture.now()
    return schedule.slots(written, after, venture.zone, venture.launched_at)


def next_due(venture: Venture, dataset: str) -> datetime | None:
    return next(_slots(venture, dataset), None)


def tend(venture: Venture) -> None:
    if venture.launched_at is None:
        return
    for dataset, terms in venture.settings.named(DatasetSettings).items():
        key = f"observing:{dataset}"
        if life.current(venture).phase in ("closing", "ended"):
            venture.store.forget(key)
            continue
        if venture.store.get(key, {}).get("schedule", "") != terms.schedule:
            venture.store.put(key, {"schedule": terms.schedule, "after": venture.now()})
        due = _settle(venture, dataset)
        if terms.url and (due or not catalog.snapshots(venture, dataset, 1)):
            _collect(venture, dataset, terms.url)
            _settle(venture, dataset)
        elif due and _note(venture, dataset, reminded=due):
            fix = f"Add a snapshot with `solvent dataset add {dataset} FILE`."
            alerts.send(venture, f"dataset:{dataset}", f"An observation of {dataset} is due. {fix}")


def _note(venture: Venture, dataset: str, **facts: datetime) -> bool:
    """Gives whether they were new."""
    kept = venture.store.get(f"observing:{dataset}")
    if changed := (merged := kept | venture.store.clean(facts)) != kept:
        venture.store.put(f"observing:{dataset}", merged)
    return bool(changed)


def _settle(venture: Venture, dataset: str) -> datetime | None:
    """Records each observation that is decided, and gives the one that is due and can still be met."""
    now, grace = venture.now(), timedelta(minutes=catalog.terms(venture, dataset).grace_minutes)
    if (first := next_due(venture, dataset)) is None or first > now or gaps.unanswered(venture):
        return None
    missed, waiting = [], None
    with venture.store.write():
        for due, following in pairwise(_slots(venture, dataset)):
            if due > now:
                break
            closes = min(due + grace, following)
            snapshot = _meeting(venture, dataset, due - min(grace, (following - due) / 2), closes)
            if snapshot is None and now < closes:
                waiting = due
                break
            data = {"dataset": dataset, "due_at": due, "snapshot": snapshot}
            seq = venture.log.append("observation.met" if snapshot else "observation.missed", data)
            venture.store.insert("observations", seq=seq, **data)
            _note(venture, dataset, after=due)
            missed += [] if snapshot else [due]
        if missed:
            text = f"Missed {count(len(missed), 'observation')} of {dataset}, last due {venture.local(missed[-1])}."
            alerts.send(venture, f"dataset:{dataset}", text)
            news.post(venture, venture.settings.lead, text)
    return waiting


def _meeting(venture: Venture, dataset: str, start: datetime, end: datetime) -> int | None:
    """A snapshot meets one observation only."""
    used = "SELECT snapshot FROM observations WHERE dataset = ? AND snapshot IS NOT NULL"
    sql = f"SELECT MIN(id) FROM snapshots WHERE dataset = ? AND taken_at >= ? AND taken_at < ? AND id NOT IN ({used})"
    found: int | None = venture.store.value(sql, dataset, start, end, dataset)
    return found


def _collect(venture: Venture, dataset: str, url: str) -> None:
    from solvent.research.datasets import intake

    again = venture.store.get(f"observing:{dataset}").get("retry_at")
    if is_stopped(venture.folder) or (again and venture.now() < datetime.fromisoformat(again)):
        return
    _note(venture, dataset, retry_at=venture.now() + RETRY)
    with alerts.watching(venture, f"collector:{dataset}", f"Collecting {dataset}"):
        intake.add(venture, dataset, url, catalog.terms(venture, dataset), by=SOLVENT)
        _note(venture, dataset, retry_at=venture.now())


FEATURE = Feature(Chore("observations", timedelta(minutes=1), tend, ("dataset.added", "venture.launched")))
