"""What the owner can do with the mission: see how it stands, read its report and end it early."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.evidence.claims import register
from solvent.gate.events import ActionDone, ActionEvent, ActionFailed, ActionRefused
from solvent.research.datasets import queries
from solvent.research.missions import course, record
from solvent.research.missions.record import Mission, Question, Report
from solvent.store.venture import Venture
from solvent.venture import task_board


@dataclass(frozen=True)
class Decision:
    seq: int
    at: datetime
    action: str
    state: Literal["applied", "refused"]
    text: str


@dataclass(frozen=True)
class Source:
    name: str
    """As the report cites it between square brackets: "query 3" or "claim 7"."""
    seq: int
    statement: str
    """A query's SQL, or what a claim says."""
    detail: str
    """A query's result, or a claim's verdict and the reason for it."""


@dataclass(frozen=True)
class Overview:
    state: Literal["new", "open", "closed"]
    mission: Mission | None
    objectives: tuple[str, ...]
    questions: list[Question]
    reports: list[Report]
    decisions: list[Decision]


def overview(venture: Venture) -> Overview:
    """Raises if the settings have no `[mission]`."""
    objectives, mission = record.terms(venture).objectives, record.current(venture)
    state: Literal["new", "open", "closed"] = "new" if mission is None else "closed" if mission.closed_at else "open"
    return Overview(state, mission, objectives, record.questions(venture), record.reports(venture), decisions(venture))


def decisions(venture: Venture) -> list[Decision]:
    """The manager's, among the latest 2,000 actions. They are read from the gate's events."""
    on_tasks, found = task_board.of(venture).decisions, []
    for it in venture.log.events(kinds=[ActionDone, ActionRefused, ActionFailed], last=2000):
        name, applied = ActionEvent.of(it).action, it.kind == ActionDone.KIND
        if it.actor == venture.settings.lead and (name in on_tasks or re.fullmatch(r"mission\.(?!read).*", name)):
            found.append(Decision(it.seq, it.at, name, "applied" if applied else "refused", venture.log.body(it.body)))
    return found


def report(venture: Venture, version: int | None = None) -> Report:
    """By default the final one, or else the latest."""
    mission = record.current(venture)
    if (version := version if version is not None else mission.final if mission else None) is not None:
        return record.report(venture, version)
    if (last := record.last_report(venture)) is None:
        raise SolventError("No report has been written.", "`solvent mission` shows how the mission stands.")
    return last


def is_final(venture: Venture, report: Report) -> bool:
    mission = record.current(venture)
    return mission is not None and mission.final == report.id


def sources(venture: Venture, report: Report) -> list[Source]:
    return [_source(venture, name) for name in report.sources]


def _source(venture: Venture, name: str) -> Source:
    kind, number = name.split()
    if kind == "query":
        query = queries.get(venture, int(number))
        return Source(name, query.seq, query.statement, str(query.result))
    claim = register.get(venture, int(number))
    return Source(name, claim.seq, claim.statement, f"{claim.kind}, {claim.verdict}: {claim.reason}")


def end(venture: Venture, why: str) -> None:
    if not why.strip():
        raise SolventError("Say why the mission ends.", "It goes on record.")
    with venture.store.write():
        course.close(venture, record.require_open(venture), "owner", f"The owner ended it: {why.strip()}", by=OWNER)
