"""Claims, the funnel, decisions and the journal, as the owner sees them. All of it holds others' text: escape it."""

from typing import Any

from solvent.core.errors import SolventError
from solvent.core.money import exact_or_null
from solvent.core.text import line
from solvent.evidence import funnel as stages
from solvent.evidence import marks as funnel_marks
from solvent.evidence.claims.register import Claim
from solvent.evidence.claims.register import latest as claims
from solvent.evidence.decisions import latest as decisions
from solvent.evidence.funnel import Funnel, StageName
from solvent.evidence.journal.files import days as journal_days
from solvent.evidence.journal.files import read as journal
from solvent.evidence.marks import Mark, State
from solvent.store.venture import Venture

__all__ = [
    "claim_lines",
    "claims",
    "confirm",
    "decisions",
    "funnel",
    "funnel_json",
    "funnel_lines",
    "journal",
    "journal_days",
    "mark_state",
    "marks",
    "reject",
]


def funnel(venture: Venture) -> Funnel:
    """Outside `store.read()`, since it first takes in any new receipts."""
    funnel_marks.catch_up(venture)
    with venture.store.read():
        return stages.read(venture)


def marks(venture: Venture, limit: int = 50, stage: StageName | None = None, state: State | None = None) -> list[Mark]:
    return funnel_marks.latest(venture, limit, stage, state)


def mark_state(venture: Venture, mark_id: int) -> State | None:
    state: State | None = venture.store.value("SELECT state FROM marks WHERE id = ?", mark_id)
    return state


def confirm(venture: Venture, mark_id: int, why: str = "", *, via: str = "cli") -> Mark:
    return funnel_marks.rule(venture, mark_id, "confirmed", line(why, 2000), via)


def reject(venture: Venture, mark_id: int, why: str, *, via: str = "cli") -> Mark:
    if not why.strip():
        raise SolventError("A rejection needs a reason, which goes into the journal.", "Give one with --why.")
    return funnel_marks.rule(venture, mark_id, "rejected", line(why, 2000), via)


def funnel_json(venture: Venture, now: Funnel, shown: list[Mark]) -> dict[str, Any]:
    return {
        "stages": [vars(stage) for stage in now.stages],
        "next_empty": now.next_empty.name if now.next_empty else None,
        "profit": exact_or_null(now.profit),
        "marks": [vars(mark) for mark in shown],
        "simulated": venture.simulated,
    }


def funnel_lines(venture: Venture, now: Funnel, shown: list[Mark]) -> list[str]:
    lines = ["SIMULATED"] if venture.simulated else []
    lines += [f"{stage.title.capitalize():<15}{stage.shown:<19}{stage.needs}" for stage in now.stages]
    if now.next_empty:
        lines += ["", f"Next empty stage: {now.next_empty.title}."]
    if shown:
        lines += ["", *(f"{mark.id:>4}  {mark.stage:<12}{mark.state:<10}{line(mark.what, 120)}" for mark in shown)]
    if any(mark.state == "reported" for mark in shown):
        lines += ["", "Judge what is reported: `solvent funnel --confirm ID`, or `--reject ID --why TEXT`."]
    return lines


def claim_lines(venture: Venture, claim: Claim) -> list[str]:
    details = {
        "Said": claim.statement,
        "Evidence": claim.evidence,
        "Quote": claim.quote,
        "Checked": claim.reason,
        "Attribution": claim.attribution.replace("_", " "),
        "Judge": claim.opinion,
    }
    return [
        f"Claim {claim.id}, {claim.verdict}: {claim.kind} from {claim.agent}, {venture.local(claim.at)}",
        *(f"  {title:<12}{line(text, 600)}" for title, text in details.items() if text),
    ]
