"""Claims, the funnel's receipts, reports, the decision trail and the journal."""

from datetime import date
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from solvent.core.events import Event
from solvent.evidence.claims.register import Verdict
from solvent.evidence.decisions import Decision
from solvent.evidence.funnel import StageName
from solvent.owner import event_search, evidence
from solvent.owner.status import Status
from solvent.research.missions import views as missions
from solvent.research.missions.settings import MissionSettings
from solvent.room import responses
from solvent.room.responses import LAST, Seq, Visit
from solvent.store.venture import Venture

router = APIRouter(prefix="/evidence")
PAGE = 30


@router.get("")
def claims(visit: Visit, verdict: Verdict | None = None, before: Seq = LAST) -> Response:
    def content(_: Status) -> dict[str, Any]:
        found = evidence.claims(visit.venture, PAGE + 1, verdict=verdict, before=before)
        return {"claims": found[:PAGE], "more": len(found) > PAGE, "verdict": verdict}

    return responses.page(visit, "claims.html", content)


@router.get("/funnel")
def funnel(visit: Visit, stage: StageName | None = None) -> Response:
    venture = visit.venture
    return responses.page(
        visit,
        "funnel.html",
        lambda _: {"funnel": evidence.funnel(venture), "marks": evidence.marks(venture, stage=stage), "stage": stage},
    )


def trail(venture: Venture) -> list[Decision | Event]:
    """The agents' latest decisions, and the owner's interventions among them. The newest first."""
    decisions = evidence.decisions(venture, PAGE)
    after = decisions[-1].seq if len(decisions) == PAGE else 0
    interventions = event_search.find(venture, event_search.Filter("interventions"), after=after, most=PAGE).events
    both: list[Decision | Event] = [*decisions, *interventions]
    return sorted(both, key=lambda item: -item.seq)


@router.get("/decisions")
def decisions(visit: Visit) -> Response:
    return responses.page(visit, "decisions.html", lambda _: {"trail": trail(visit.venture)})


def results(venture: Venture, version: int | None = None) -> dict[str, Any]:
    mission = missions.overview(venture) if venture.settings.find(MissionSettings) else None
    report = missions.report(venture, version) if mission and mission.reports else None
    return {"mission": mission, "report": report, "sources": missions.sources(venture, report) if report else []}


@router.get("/reports")
def reports(visit: Visit, version: Seq = 0) -> Response:
    return responses.page(visit, "reports.html", lambda _: results(visit.venture, version or None))


@router.get("/journal")
def journal(visit: Visit, day: date | None = None) -> Response:
    def content(_: Status) -> dict[str, Any]:
        days = evidence.journal_days(visit.venture)
        shown = day or max(days, default=None)
        return {
            "day": shown,
            "text": evidence.journal(visit.venture, shown) if shown else "",
            "earlier": max((other for other in days if shown and other < shown), default=None),
            "later": min((other for other in days if shown and other > shown), default=None),
        }

    return responses.page(visit, "journal.html", content)
