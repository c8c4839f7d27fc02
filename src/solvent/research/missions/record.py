"""What is on record of the mission: its start and close, its questions, and every version of its report."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from solvent.core.errors import SolventError
from solvent.research.missions.settings import MissionSettings
from solvent.store import gaps
from solvent.store.database import Row
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Mission:
    started_at: datetime
    deadline_at: datetime
    called_at: datetime | None = None
    """When the manager was last asked for the final report."""
    closed_at: datetime | None = None
    cause: str = ""
    """Of the close: deadline, early, idle, owner or venture."""
    reason: str = ""
    final: int | None = None
    """The version of the report that is final."""


@dataclass(frozen=True)
class Question:
    id: int
    seq: int
    text: str
    task: int | None
    answer: str | None


@dataclass(frozen=True)
class Report:
    id: int
    """Its version, from 1."""
    seq: int
    at: datetime
    agent: str
    text: str
    sources: dict[str, str]
    """What it cites, such as "query 3", each with a digest of what that says."""
    faults: list[str]
    """A sentence for each figure that no cited source bears out. A final report has none."""


def terms(venture: Venture) -> MissionSettings:
    if venture.settings.find(MissionSettings) is None:
        raise SolventError("This venture has no mission with a deadline.", "Add a [mission] table to solvent.toml.")
    return venture.settings.find(MissionSettings)


def current(venture: Venture) -> Mission | None:
    """None until it has started."""
    if (kept := venture.store.get("mission")) is None:
        return None
    times = {name: datetime.fromisoformat(at) for name, at in kept.items() if name.endswith("_at") and at}
    mission = Mission(**(kept | times))
    if mission.closed_at or venture.settings.find(MissionSettings) is None:
        return mission
    return replace(mission, deadline_at=gaps.deadline(venture, mission.started_at + length(venture)))


def length(venture: Venture) -> timedelta:
    return timedelta(hours=float(terms(venture).hours))


def require_open(venture: Venture) -> Mission:
    terms(venture)
    if (mission := current(venture)) is None:
        raise SolventError("The mission has not started.", "`solvent run` starts it.")
    if mission.closed_at:
        raise SolventError(f"The mission closed on {venture.local(mission.closed_at)}.")
    return mission


def save(venture: Venture, mission: Mission, **changes: Any) -> None:
    venture.store.put("mission", asdict(replace(mission, **changes)))


def questions(venture: Venture) -> list[Question]:
    return [Question(**row) for row in venture.store.all("SELECT * FROM questions ORDER BY id")]


def unanswered(venture: Venture) -> list[Question]:
    return [Question(**row) for row in venture.store.all("SELECT * FROM questions WHERE answer IS NULL ORDER BY id")]


def _report(venture: Venture, row: Row) -> Report:
    return Report(text=venture.log.body(row.pop("body")), **row)


def reports(venture: Venture, last: int = 200) -> list[Report]:
    """Oldest first."""
    rows = venture.store.all("SELECT * FROM reports ORDER BY id DESC LIMIT ?", last)
    return [_report(venture, row) for row in reversed(rows)]


def last_report(venture: Venture) -> Report | None:
    return next(iter(reports(venture, 1)), None)


def report(venture: Venture, version: int) -> Report:
    if 0 < version < 2**62 and (row := venture.store.one("SELECT * FROM reports WHERE id = ?", version)):
        return _report(venture, row)
    raise SolventError(f"The report has no version {version}.", "`solvent mission` lists the versions.")
