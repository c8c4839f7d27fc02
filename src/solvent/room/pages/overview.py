"""The overview, and the list of ventures."""

from typing import Any

from fastapi import Request
from starlette.responses import Response

from solvent.books import sales_source
from solvent.evidence.funnel import current_funnel
from solvent.owner import event_search, history, overview
from solvent.owner.room_parts import Values
from solvent.owner.status import Status
from solvent.room import access, charts, responses
from solvent.room.markup import Formatter
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()


def standing(venture: Venture, now: Status) -> dict[str, Any]:
    """What the overview and the shared report have in common."""
    more = overview.overview(venture)
    runway_days = None if now.state == "ended" else now.runway_days
    return {
        "scene": history.now(venture, now.state),
        "more": more,
        "why_unknown": sales_source.why_sales_unknown(venture),
        "chart": charts.balance(more.balances, more.sale_days, runway_days),
        "funnel": current_funnel(venture),
    }


@router.page("/", "overview.html")
def home(venture: Venture, status: Status) -> Values:
    return {
        **standing(venture, status),
        "events": event_search.find(venture, event_search.Filter("highlights"), most=6).events,
    }


def ventures(request: Request) -> Response:
    """Those that the visitor's tokens open."""
    shown = [
        (visit.venture.settings.venture.name, responses.status_of(visit.venture), Formatter(visit.venture, visit.base))
        for visit in access.visits(request)
    ]
    others = len(access.authenticator_of(request).ventures) > len(shown)
    return responses.plain(request, "ventures.html", ventures=shown, others=others)
