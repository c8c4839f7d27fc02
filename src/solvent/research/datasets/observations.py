"""Scheduled observations. Each is met by a snapshot, collected or the owner's, or is recorded as missed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from solvent.books import clock_gaps
from solvent.core import schedule
from solvent.core.events import SOLVENT
from solvent.core.text import count
from solvent.gate import alerts, news
from solvent.gate.stop import is_stopped
from solvent.research.datasets import catalog
from solvent.research.datasets.catalog import Observation
from solvent.research.datasets.events import ObservationMet, ObservationMissed
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import life

RETRY = timedelta(minutes=10)


@dataclass(frozen=True)
class Progress:
    """How far a dataset's observations have been recorded."""

    schedule: str | None
    after: datetime
    """Every observation that was due by then is met or missed."""
    reminded: datetime | None = None
    """The observation of which the owner was last reminded."""
    retry_at: datetime | None = None
    """Its URL is not fetched again before then."""


PROGRESS = Fact[Progress | None]("observing", None)


def _progress(venture: Venture, dataset: str) -> Progress:
    """A new or edited schedule counts from now."""
    kept, written = PROGRESS.of(dataset).get(venture), catalog.terms(venture, dataset).schedule
    return kept if kept and kept.schedule == written else Progress(written, venture.now())


def _save(venture: Venture, dataset: str, **times: datetime) -> bool:
    """Gives whether anything changed."""
    progress = replace(_progress(venture, dataset), **times)  # type: ignore[arg-type]
    if changed := progress != PROGRESS.of(dataset).get(venture):
        PROGRESS.of(dataset).put(venture, progress)
    return changed


def _slots(venture: Venture, dataset: str) -> Iterator[datetime]:
    """When each observation that is not yet met or missed is due."""
    progress = _progress(venture, dataset)
    if progress.schedule is None or venture.launched_at is None:
        return iter(())
    return schedule.slots(progress.schedule, progress.after, venture.zone, venture.launched_at)


def next_due(venture: Venture, dataset: str) -> datetime | None:
    return next(_slots(venture, dataset), None)


def tend(venture: Venture) -> None:
    if venture.launched_at is None:
        return
    for dataset, terms in venture.settings.named(DatasetSettings).items():
        if life.current(venture).phase in ("closing", "ended"):
            PROGRESS.of(dataset).forget(venture)
            continue
        _save(venture, dataset)
        due = _settle(venture, dataset)
        if terms.url and (due or not catalog.snapshots(venture, dataset, 1)):
            _collect(venture, dataset, terms.url)
            _settle(venture, dataset)
        elif due and _save(venture, dataset, reminded=due):
            fix = f"Add a snapshot with `solvent dataset add {dataset} FILE`."
            alerts.send(venture, f"dataset:{dataset}", f"An observation of {dataset} is due. {fix}")


def _settle(venture: Venture, dataset: str) -> datetime | None:
    """Records each observation that is decided, and gives the one that is due and can still be met."""
    now, grace = venture.now(), timedelta(minutes=catalog.terms(venture, dataset).grace_minutes)
    if (first := next_due(venture, dataset)) is None or first > now or clock_gaps.unanswered(venture):
        return None
    missed, waiting = [], None
    with venture.store.write():
        for due, following in pairwise(_slots(venture, dataset)):
            if due > now:
                break
            closes = min(due + grace, following)
            snapshot = catalog.first_unused(venture, dataset, due - min(grace, (following - due) / 2), closes)
            if snapshot is None and now < closes:
                waiting = due
                break
            event = (ObservationMet if snapshot else ObservationMissed)(dataset=dataset, due_at=due, snapshot=snapshot)
            catalog.insert_observation(venture, Observation(dataset, due, venture.log.append(event), snapshot))
            _save(venture, dataset, after=due)
            missed += [] if snapshot else [due]
        if missed:
            text = f"Missed {count(len(missed), 'observation')} of {dataset}, last due {venture.local(missed[-1])}."
            alerts.send(venture, f"dataset:{dataset}", text)
            news.post(venture, venture.settings.lead, text)
    return waiting


def _collect(venture: Venture, dataset: str, url: str) -> None:
    from solvent.research.datasets import intake

    again = _progress(venture, dataset).retry_at
    if is_stopped(venture.folder) or (again and venture.now() < again):
        return
    _save(venture, dataset, retry_at=venture.now() + RETRY)
    with alerts.watching(venture, f"collector:{dataset}", f"Collecting {dataset}"):
        intake.add(venture, dataset, url, catalog.terms(venture, dataset), by=SOLVENT)
        _save(venture, dataset, retry_at=venture.now())
