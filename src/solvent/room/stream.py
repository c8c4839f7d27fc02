"""Server-sent events: the feed's new rows, and a beat by which a page knows that what it shows is current."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from solvent.core.errors import SolventError
from solvent.gate.stop import is_stopped
from solvent.owner import event_search
from solvent.room import access, responses
from solvent.room.pages.activity import Wanted
from solvent.room.responses import LAST, Seq, Visit
from solvent.store.venture import Venture

router = APIRouter()
POLL_EVERY_S = 0.1
POLL_LIST_EVERY_S = 0.5
BEAT_EVERY_S = 4
MOST_AT_ONCE = 200


class _Subscriber:
    def __init__(self, visit: access.Visit, wanted: event_search.Filter | None, after: int) -> None:
        self._visit = visit
        self._wanted = wanted
        self._after = after
        self._seen: tuple[int, bool] | None = None
        self._beat_at = 0.0

    def poll(self) -> str | None:
        """What there is to send. None once the session has ended, or the token is revoked."""
        visit, venture = self._visit, self._visit.venture
        head, stopped = venture.log.head()[0], is_stopped(venture.folder)
        behind = self._wanted is not None and self._after < head
        if not behind and self._seen == (head, stopped) and time.monotonic() < self._beat_at:
            return ""
        if access.authenticator_of(visit.request).role(venture, visit.token) is None:
            return None
        self._seen, self._beat_at = (head, stopped), time.monotonic() + BEAT_EVERY_S
        rows = self._rows(self._wanted, head) if self._wanted and behind else ""
        return f"{rows}event: beat\ndata: {json.dumps({'seq': head, 'stopped': stopped})}\n\n"

    def _rows(self, wanted: event_search.Filter, head: int) -> str:
        """Their id is the last event looked at, which a browser sends back when it reconnects."""
        last = min(head, self._after + MOST_AT_ONCE)
        found = event_search.find(self._visit.venture, wanted, after=self._after, before=last + 1, most=MOST_AT_ONCE)
        self._after = last
        html = responses.part(self._visit, "rows.html", events=found.events)
        proof = access.authenticator_of(self._visit.request).proof(access.root_of(self._visit.request))
        return f"id: {last}\nevent: rows\ndata: {json.dumps({'html': html, 'proof': proof})}\n\n"


class _ListSubscriber:
    """For the list of ventures: a beat whenever any of them changes."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._visits = access.visits(request)
        self._seen = ""
        self._beat_at = 0.0

    def poll(self) -> str | None:
        if due := time.monotonic() >= self._beat_at:
            try:
                self._visits = access.visits(self._request)
            except HTTPException:
                return None
            self._beat_at = time.monotonic() + BEAT_EVERY_S
        beat = json.dumps({"ventures": [_place(visit.venture) for visit in self._visits]})
        changed, self._seen = beat != self._seen, beat
        return f"event: beat\ndata: {beat}\n\n" if changed or due else ""


def _place(venture: Venture) -> tuple[int | None, bool]:
    try:
        return venture.log.head()[0], is_stopped(venture.folder)
    except SolventError:  # its card says UNKNOWN, and the others stay live
        return None, is_stopped(venture.folder)


async def _messages(subscriber: _Subscriber | _ListSubscriber, every_s: float) -> AsyncIterator[str]:
    try:
        while (message := await run_in_threadpool(subscriber.poll)) is not None:
            if message:
                yield message
            await asyncio.sleep(every_s)
    except SolventError as error:
        yield f"event: failing\ndata: {json.dumps(str(error))}\n\n"


@router.get("/stream")
def stream(
    visit: Visit,
    wanted: Wanted,
    after: Seq = LAST,
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST)] = None,
) -> StreamingResponse:
    """Without `after`, only beats."""
    after = after if last_event_id is None else last_event_id
    subscriber = _Subscriber(visit, None if after == LAST else wanted, after)
    return _streamed(_messages(subscriber, POLL_EVERY_S))


def of_every_venture(request: Request) -> StreamingResponse:
    return _streamed(_messages(_ListSubscriber(request), POLL_LIST_EVERY_S))


def _streamed(messages: AsyncIterator[str]) -> StreamingResponse:
    return StreamingResponse(messages, media_type="text/event-stream", headers={"x-accel-buffering": "no"})
