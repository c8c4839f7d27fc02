"""Live and Replay, which share one stage; a shift's transcript; one event."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import AwareDatetime
from starlette.responses import HTMLResponse, Response

from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.owner import event_search, history, transcripts
from solvent.owner.status import Status
from solvent.room import responses
from solvent.room.responses import LAST, Id, Seq, Visit
from solvent.store.venture import Venture
from solvent.venture import shifts

router = APIRouter()
ROWS_IN_REPLAY = 25
Moment = Annotated[
    AwareDatetime | None, Query(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


def _wanted(
    topic: str = "activity", agent: str = "", q: Annotated[str, Query(max_length=200)] = ""
) -> event_search.Filter:
    if topic not in event_search.TOPICS:
        raise SolventError(f"There is no topic {topic[:40]!r}.", nearest(topic, event_search.TOPICS))
    return event_search.Filter("everything" if q.strip() and topic == "activity" else topic, agent, q.strip())


Wanted = Annotated[event_search.Filter, Depends(_wanted)]


@router.get("/live")
def live(visit: Visit, wanted: Wanted, before: Seq = LAST) -> Response:
    def content(now: Status) -> dict[str, Any]:
        scene = history.now(visit.venture, now.state)
        found = event_search.find(visit.venture, wanted, before=min(before, scene.seq + 1))
        following = before == LAST
        return {"scene": scene, "found": found, "wanted": wanted, "following": following, "topics": event_search.TOPICS}

    return responses.page(visit, "live.html", content)


@router.get("/live/rows")
def earlier_rows(visit: Visit, wanted: Wanted, before: Seq) -> Response:
    found = event_search.find(visit.venture, wanted, before=before, patient=True)
    return HTMLResponse(responses.part(visit, "feed.html", found=found, wanted=wanted))


def _stage(venture: Venture, seq: int) -> dict[str, Any]:
    seq = min(max(seq, 1), venture.log.head()[0])
    event = venture.log.event(seq)
    return {
        "scene": history.at(venture, seq),
        "events": event_search.find(venture, event_search.Filter(), before=seq + 1, most=ROWS_IN_REPLAY).events,
        "event": event,
        "day": event and venture.day_of(event.at),
        "coming": venture.log.event(seq + 1),
    }


@router.get("/replay")
def replay(visit: Visit, at: Seq = LAST, until: Moment = None) -> Response:
    venture = visit.venture
    return responses.page(
        visit,
        "replay.html",
        lambda _: {
            **_stage(venture, history.last_by(venture, until) if until else at),
            "first": venture.log.event(1),
            "last": venture.log.event(venture.log.head()[0]),
            "interventions": event_search.places(venture, "interventions", "intervention"),
            "orders": event_search.places(venture, "orders", "live"),
        },
    )


@router.get("/replay/stage")
def stage(visit: Visit, at: Seq = 0, until: Moment = None) -> Response:
    """At an event, or at the last one by a time if that is later."""
    by_time = history.last_by(visit.venture, until) if until else 0
    return HTMLResponse(responses.part(visit, "replayed.html", **_stage(visit.venture, max(at, by_time))))


@router.get("/shifts/{number}")
def shift(visit: Visit, number: Id, after: Seq = 0) -> Response:
    def content(_: Status) -> dict[str, Any]:
        found = shifts.get(visit.venture, number)
        worked = shifts.is_worked(visit.venture, found)
        return {"shift": found, "worked": worked, "transcript": transcripts.transcript(visit.venture, number, after)}

    return responses.page(visit, "shift.html", content)


@router.get("/events/{seq}")
def event(visit: Visit, seq: Id) -> Response:
    def content(_: Status) -> dict[str, Any]:
        if (found := visit.venture.log.event(seq)) is None:
            raise SolventError(f"There is no event {seq}.")
        return {"event": found, "body": visit.venture.log.body(found.body)}

    return responses.page(visit, "event.html", content)
