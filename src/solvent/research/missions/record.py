"""What is stored of the mission: its start and close, and the tables of questions and of reports."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from solvent.books import clock_gaps
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Standing
from solvent.gate.action import Caller
from solvent.research.missions.events import QuestionAnswered, QuestionAsked, Reported
from solvent.research.missions.settings import MissionSettings
from solvent.store.facts import Fact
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


MISSION = Fact[Mission | None]("mission", None)


def terms(venture: Venture) -> MissionSettings:
    if found := venture.settings.find(MissionSettings):
        return found
    raise SolventError("This venture has no mission with a deadline.", "Add a [mission] table to solvent.toml.")


def current(venture: Venture) -> Mission | None:
    """None until it has started."""
    mission = MISSION.get(venture)
    if mission is None or mission.closed_at or venture.settings.find(MissionSettings) is None:
        return mission
    return replace(mission, deadline_at=clock_gaps.deadline(venture, mission.started_at + length(venture)))


def length(venture: Venture) -> timedelta:
    return timedelta(hours=float(terms(venture).hours))


def require_open(venture: Venture) -> Mission:
    terms(venture)
    if (mission := current(venture)) is None:
        raise SolventError("The mission has not started.", "`solvent run` starts it, once it has its data.")
    if mission.closed_at:
        raise SolventError(f"The mission closed on {venture.local(mission.closed_at)}.")
    return mission


def questions(venture: Venture) -> list[Question]:
    return venture.store.rows(Question, "SELECT * FROM questions ORDER BY id")


def unanswered(venture: Venture) -> list[Question]:
    return venture.store.rows(Question, "SELECT * FROM questions WHERE answer IS NULL ORDER BY id")


def add_question(venture: Venture, text: str, *, by: str) -> int:
    number = venture.store.next_id("questions")
    standing: Standing = "confirmed" if by == OWNER else "reported"
    seq = venture.log.append(QuestionAsked(question=number), actor=by, standing=standing, body=text)
    venture.store.insert("questions", id=number, seq=seq, text=text)
    return number


def set_task(venture: Venture, question: Question, task: int | None) -> None:
    venture.store.update("questions", question.id, task=task)


def answer(venture: Venture, question: Question, text: str, *, by: str) -> None:
    venture.store.update("questions", question.id, answer=text)
    venture.log.append(QuestionAnswered(question=question.id), actor=by, body=text)


def reports(venture: Venture, last: int = 200, up_to: int = 2**62) -> list[Report]:
    """Oldest first."""
    sql = "SELECT *, body AS text FROM reports WHERE id <= ? ORDER BY id DESC LIMIT ?"
    return [replace(it, text=venture.log.body(it.text)) for it in venture.store.rows(Report, sql, up_to, last)[::-1]]


def last_report(venture: Venture) -> Report | None:
    return next(iter(reports(venture, 1)), None)


def report(venture: Venture, version: int) -> Report:
    if 0 < version < 2**62 and (found := reports(venture, 1, up_to=version)) and found[0].id == version:
        return found[0]
    raise SolventError(f"The report has no version {version}.", "`solvent mission` lists the versions.")


def add_report(venture: Venture, caller: Caller, text: str, sources: dict[str, str], faults: list[str]) -> Report:
    version, agent = venture.store.next_id("reports"), caller.agent
    event = Reported(version=version, characters=len(text), faults=len(faults))
    seq, body = venture.log.append(event, actor=agent, shift=caller.shift, body=text), venture.log.keep(text)
    venture.store.insert(
        "reports", id=version, seq=seq, at=venture.now(), agent=agent, body=body, sources=sources, faults=faults
    )
    return report(venture, version)


def cited_so_far(venture: Venture) -> list[dict[str, str]]:
    """Each version's `sources`."""
    return venture.store.column(dict[str, str], "SELECT sources FROM reports")


def report_bodies(venture: Venture) -> list[str]:
    return venture.store.column(str, "SELECT body FROM reports")


def set_back(venture: Venture, step: timedelta) -> None:
    """After the clock was set back by `step`. A mission that began while it was ahead keeps its length."""
    now = venture.now()
    venture.store.run("UPDATE reports SET at = ? WHERE at > ?", now, now)
    if it := MISSION.get(venture):
        start = it.started_at - step if it.started_at > now else it.started_at
        called, closed = (at and min(at, now) for at in (it.called_at, it.closed_at))
        deadline = it.deadline_at if start == it.started_at else min(it.deadline_at, now)
        MISSION.put(venture, replace(it, started_at=start, deadline_at=deadline, called_at=called, closed_at=closed))
