"""Claims, the funnel's receipts, the decision trail, the journal and the readings."""

from datetime import date
from typing import Literal

from solvent.core.events import Event
from solvent.evidence import marks
from solvent.evidence.claims import checks, register, rulings
from solvent.evidence.claims.register import Verdict
from solvent.evidence.decisions import Decision, latest_decisions
from solvent.evidence.funnel import current_funnel
from solvent.evidence.journal import files
from solvent.evidence.marks import StageName
from solvent.owner import event_search, readings
from solvent.owner.answers import Begun, require_unchanged
from solvent.owner.room_parts import Values
from solvent.room.responses import LAST
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
PAGE = 30


@router.page("/evidence", "claims.html")
def claims(venture: Venture, verdict: Verdict | None = None, before: int = LAST) -> Values:
    found = register.latest(venture, PAGE + 1, verdict=verdict, before=before)
    return {"claims": found[:PAGE], "more": len(found) > PAGE, "verdict": verdict}


@router.form("/claims/{number}")
def judge_claim(
    venture: Venture, number: int, verdict: Verdict | Literal["evidence"], text: str = "", seen: str = ""
) -> str | Begun:
    now = register.get(venture, number).verdict
    require_unchanged(f"Claim {number} has become {now}", seen, now)
    if verdict != "evidence":
        return rulings.rule(venture, number, verdict, text)
    said = rulings.rule(venture, number, None)

    def check_again() -> str:
        checks.catch_up(venture, may_call=False)
        return said

    return Begun(check_again, said)


@router.page("/evidence/funnel", "funnel.html")
def funnel(venture: Venture, stage: StageName | None = None) -> Values:
    return {"funnel": current_funnel(venture), "marks": marks.latest(venture, stage=stage), "stage": stage}


def trail(venture: Venture) -> list[Decision | Event]:
    """The agents' latest decisions, and the owner's interventions among them. The newest first."""
    decisions = latest_decisions(venture, PAGE)
    after = decisions[-1].seq if len(decisions) == PAGE else 0
    interventions = event_search.find(venture, event_search.Filter("interventions"), after=after, most=PAGE).events
    both: list[Decision | Event] = [*decisions, *interventions]
    return sorted(both, key=lambda item: -item.seq)


@router.page("/evidence/decisions", "decisions.html")
def decisions(venture: Venture) -> Values:
    return {"trail": trail(venture)}


@router.page("/evidence/journal", "journal.html")
def journal(venture: Venture, day: date | None = None) -> Values:
    days = files.days(venture)
    shown = day or max(days, default=None)
    return {
        "day": shown,
        "text": files.read(venture, shown) if shown else "",
        "earlier": max((other for other in days if shown and other < shown), default=None),
        "later": min((other for other in days if shown and other > shown), default=None),
    }


@router.page("/evidence/readings", "readings.html")
def list_readings(venture: Venture, before: int = LAST) -> Values:
    found = readings.latest(venture, PAGE + 1, before)
    return {"readings": found[:PAGE], "more": len(found) > PAGE}
