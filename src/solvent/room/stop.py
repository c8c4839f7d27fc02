"""STOP, which waits for neither the database nor a free thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from fastapi import APIRouter, Request
from starlette.responses import Response

from solvent.owner import stop_and_resume
from solvent.room import access, responses
from solvent.store.database import StoreError

T = TypeVar("T")
router = APIRouter()
PATIENCE_S = 0.5


async def _in_own_thread(work: Callable[[], T], patience_s: float | None) -> T:
    """The pool's threads may all be waiting for the database."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wait_for(asyncio.wrap_future(future), patience_s)


@router.post("/stop")
async def stop(request: Request) -> Response:
    auth, (_, venture) = access.authenticator_of(request), access.addressed(request)
    token = access.token_for(request, venture)
    known = auth.known(venture, token)
    try:
        role = await _in_own_thread(partial(auth.role, venture, token), PATIENCE_S if known else None)
    except TimeoutError:
        role = known
    access.require_owner(access.admit(request, role), str((await request.form()).get("key", "")))
    await _in_own_thread(partial(stop_and_resume.stop, venture, "web"), None)
    said = "Stopped. No agent process is left."
    remains = await _in_own_thread(partial(stop_and_resume.report, venture), None)
    try:
        await _in_own_thread(partial(stop_and_resume.record, venture), PATIENCE_S)
    except (StoreError, TimeoutError):
        said += " It will be in the log once the database answers."
    return responses.message(request, "\n".join([said, *remains]))
