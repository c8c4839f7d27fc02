"""The reader's answers as the owner sees them, and overruling one."""

from dataclasses import dataclass
from datetime import datetime

from solvent.evidence.journal import closed_days
from solvent.owner import agent_accounts
from solvent.screening import reader, readings
from solvent.screening.events import ReadingMade
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Shown:
    id: int
    at: datetime
    question: str
    text: str
    """Whose it was, and its start. Escape it wherever it is shown."""
    answer: str | None
    """The one in force."""
    why_none: str
    by_owner: bool
    answers: list[str]
    model: str


def latest(venture: Venture, most: int, before: int | None = None) -> list[Shown]:
    """Newest first."""
    shown = []
    for kept in readings.latest(venture, most, before):
        (event,) = venture.log.events(after=kept.seq - 1, first=1)
        reading = reader.reading_of(venture, kept)
        verdict = reading.answer, reading.why_none, reading.by_owner
        text, model = venture.log.body(event.body), ReadingMade.of(event).model
        shown.append(Shown(kept.id, event.at, kept.question, text, *verdict, kept.answers, model))
    return shown


def overrule(venture: Venture, reading_id: int, answer: str) -> str:
    with venture.store.write():
        reader.overrule(venture, reading_id, answer)
        if (kept := readings.get(venture, reading_id)) and kept.question == agent_accounts.QUESTION.name:
            # Only the pages that come out differently are published again.
            closed_days.set_revised(venture, [closed.day for closed in closed_days.since(venture)], to=True)
    return f"The answer to reading {reading_id} is now {answer}."
