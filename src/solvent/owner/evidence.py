"""Claims, the funnel, decisions and the journal, as the owner sees them. All of it holds others' text: escape it."""

from solvent.evidence import funnel as stages
from solvent.evidence import marks as funnel_marks
from solvent.evidence.claims.register import latest as claims
from solvent.evidence.decisions import latest as decisions
from solvent.evidence.journal.files import days as journal_days
from solvent.evidence.journal.files import read as journal
from solvent.evidence.marks import State
from solvent.store.venture import Venture

__all__ = [
    "claims",
    "confirm",
    "decisions",
    "funnel",
    "journal",
    "journal_days",
    "mark_state",
    "marks",
    "reject",
]


funnel = stages.current
marks = funnel_marks.latest


def mark_state(venture: Venture, mark_id: int) -> State | None:
    return mark.state if (mark := funnel_marks.find(venture, mark_id)) else None


def confirm(venture: Venture, mark_id: int, why: str = "", *, via: str = "cli") -> None:
    funnel_marks.rule(venture, mark_id, "confirmed", why, via)


def reject(venture: Venture, mark_id: int, why: str, *, via: str = "cli") -> None:
    funnel_marks.rule(venture, mark_id, "rejected", why, via)
