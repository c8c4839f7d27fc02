"""Live and Replay, which share one stage; a shift's transcript; one event."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import AwareDatetime
from starlette.responses import HTMLResponse, Response

from solvent.books import holds, ledger
from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.gate import requests
from solvent.owner import customers, event_search, history, transcripts
from solvent.owner.books import entry_words
from solvent.owner.room_parts import Values
from solvent.owner.status import Status
from solvent.room import responses
from solvent.room.responses import LAST, Seq, Visit
from solvent.room.routes import Router
from solvent.store.venture import Venture
from solvent.venture import shifts

router = Router()
ROWS_IN_REPLAY = 25
Moment = Annotated[
    AwareDatetime | None, Query(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


def _wanted(
    topic: str = "activity", agent: str = "", q: Annotated[str, Query(max_length=1000)] = ""
) -> event_search.Filter:
    if topic not in event_search.TOPICS:
        raise SolventError(f"There is no topic {topic[:40]!r}.", nearest(topic, event_search.TOPICS))
    return event_search.Filter("everything" if q.strip() and topic == "activity" else topic, agent, q.strip())


Wanted = Annotated[event_search.Filter, Depends(_wanted)]


@router.page("/live", "live.html")
def live(venture: Venture, status: Status, wanted: Wanted, before: int = LAST) -> Values:
    scene = history.now(venture, status.state)
    found = event_search.find(venture, wanted, before=min(before, scene.seq + 1))
    following = before == LAST
    return {"scene": scene, "found": found, "wanted": wanted, "following": following, "topics": event_search.TOPICS}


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
        "coming": venture.log.event(seq + 1),
    }


@router.page("/replay", "replay.html")
def replay(venture: Venture, at: int = LAST, until: Moment = None, speed: int = 60, skip: bool = True) -> Values:
    return {
        "speed": speed,
        "skip": skip,
        **_stage(venture, history.last_by(venture, until) if until else at),
        "first": venture.log.event(1),
        "last": venture.log.event(venture.log.head()[0]),
        "interventions": event_search.interventions(venture),
        "sales": event_search.sales(venture),
    }


@router.get("/replay/stage")
def stage(visit: Visit, at: Seq = 0, until: Moment = None) -> Response:
    """At an event, or at the last one by a time if that is later."""
    by_time = history.last_by(visit.venture, until) if until else 0
    return HTMLResponse(responses.part(visit, "replayed.html", **_stage(visit.venture, max(at, by_time))))


@router.page("/replay/requests", "waited.html")
def waited(venture: Venture, at: int) -> Values:
    if (moment := venture.log.event(at)) is None:
        raise SolventError(f"There is no event {at}.")
    waiting = [requests.get(venture, number) for number in history.detail(venture, at).requests]
    return {"moment": moment, "waiting": waiting}


@router.page("/shifts/{number}", "shift.html")
def shift(venture: Venture, number: int, after: int = 0, at: int = 0) -> Values:
    """`at`, here and for an event, is the moment of the replay to go back to."""
    found = shifts.get(venture, number)
    worked = shifts.is_worked(venture, found)
    served = customers.of_shift(venture, number)
    return {
        "shift": found,
        "worked": worked,
        "served": served,
        "transcript": transcripts.transcript(venture, number, after),
        "held": sum(hold.amount for hold in holds.current(venture) if hold.shift == number),
        "after": after,
        "at": at or None,
    }


@router.page("/events/{seq}", "event.html")
def event(venture: Venture, seq: int, at: int = 0) -> Values:
    if (found := venture.log.event(seq)) is None:
        raise SolventError(f"There is no event {seq}.")
    return {
        "event": found,
        "at": at or None,
        "body": venture.log.body(found.body),
        "subject": customers.subject_of(venture, found),
        "postings": [entry_words.of_posting(it) for it in ledger.postings_of(venture, seq)],
    }
