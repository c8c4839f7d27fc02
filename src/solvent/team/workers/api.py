"""The inbox API, through which outside workers take tasks."""

import codecs
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from solvent.core.errors import SolventError
from solvent.owner import answers, tokens
from solvent.store.database import StoreError
from solvent.store.venture import Venture
from solvent.team.workers.inbox import Inbox
from solvent.team.workers.leases import LeaseLost, NoSuchTask
from solvent.team.workers.messages import LARGEST_BODY, Claimed, Failure, M, Progress, Result, Standing, Waiting, parse

_BEARER = HTTPBearer(auto_error=False, description="From `solvent token --worker AGENT`.")
_MEANINGS = {
    401: "The token is missing, unknown or revoked.",
    403: "The token is not a worker's.",
    404: "This agent has no such task.",
    409: "The lease is wrong or has ended. Nothing was changed.",
    413: f"The body is over {LARGEST_BODY:,} bytes.",
    422: "The body is malformed or lacks the task's files, or its key was used for another request. The lease stands.",
    503: "The venture's database cannot be used. Try again later.",
}
_STATUSES = {NoSuchTask: 404, LeaseLost: 409, StoreError: 503, SolventError: 422}
_NOTHING: dict[int | str, dict[str, Any]] = {204: {"description": "There is nothing to claim."}}
Key = Annotated[str, Header(alias="Idempotency-Key", description="Any unique text. A repeat gets the first answer.")]


class Refusal(BaseModel):
    detail: str


def make_router(ventures: Sequence[Venture]) -> APIRouter:
    """A token belongs to one venture, and so chooses it."""
    router = APIRouter(prefix="/api/inbox", tags=["inbox"], responses=_documented(401, 403, 503))

    def opened(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> Inbox:
        with _answering():
            return _inbox_of(ventures, given.credentials if given else "")

    Opened = Annotated[Inbox, Depends(opened)]

    @router.get("")
    def list_tasks(inbox: Opened) -> Waiting:
        """The tasks that can be claimed now."""
        with _answering():
            return inbox.waiting()

    @router.post("/claim", response_model=Claimed, responses=_NOTHING | _documented(422))
    def claim_task(inbox: Opened, key: Key = "") -> Response:
        """Takes the oldest task, on a lease. It needs no body."""
        return _once(inbox, key, ["claim"], inbox.claim, keyless_repeats=False)

    @router.post("/{id}/events", **_taking(Progress))
    def report_progress(
        inbox: Opened, id: str, body: Annotated[Progress, Depends(_body(Progress))], key: Key = ""
    ) -> Response:
        """Records progress, and renews the lease."""
        return _once(inbox, key, ["events", id, dict(body)], partial(inbox.note, id, body), keyless_repeats=False)

    @router.post("/{id}/result", **_taking(Result))
    def finish_task(inbox: Opened, id: str, body: Annotated[Result, Depends(_body(Result))], key: Key = "") -> Response:
        """Hands the work in, and ends the lease."""
        return _once(inbox, key, ["result", id, dict(body)], partial(inbox.finish, id, body))

    @router.post("/{id}/fail", **_taking(Failure))
    def fail_task(inbox: Opened, id: str, body: Annotated[Failure, Depends(_body(Failure))], key: Key = "") -> Response:
        """Gives the task back, and ends the lease."""
        return _once(inbox, key, ["fail", id, dict(body)], partial(inbox.fail, id, body))

    return router


def _once(
    inbox: Inbox, key: str, content: object, work: Callable[[], BaseModel | None], *, keyless_repeats: bool = True
) -> Response:
    """Runs a command once for each key. Without `keyless_repeats`, one with no key always runs, as claims must."""

    def command() -> str:
        return done.model_dump_json() if (done := work()) else ""

    with _answering():
        if key or keyless_repeats:
            answer = answers.once(inbox.venture, f"worker {inbox.agent}", key, content, command)
        else:
            answer = answers.Answer(command())
    headers = answers.REPEATED if answer.repeated else None
    return Response(answer.text, 200, headers, "application/json") if answer.text else Response(None, 204, headers)


def _inbox_of(ventures: Sequence[Venture], presented: str) -> Inbox:
    if found := tokens.find(ventures, presented):
        venture, token = found
        agent = venture.settings.agents.get(token.agent or "")
        if token.role != "worker" or token.agent is None or agent is None or not agent.external:
            raise HTTPException(403, "This token opens no inbox. `solvent token --worker AGENT` makes one.")
        return Inbox(venture, token.agent)
    advice = "Send the header Authorization: Bearer TOKEN. `solvent token --worker AGENT` makes one."
    raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


def _body(model: type[M]) -> Callable[[Request], Awaitable[M]]:
    """FastAPI would read a body of any size, before the token is checked, and quote it back in its errors."""

    async def read(request: Request) -> M:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise HTTPException(413, _MEANINGS[413])
        except ClientDisconnect:
            raise HTTPException(422, "The body was cut short.") from None
        with _answering():
            return parse(model, bytes(body).removeprefix(codecs.BOM_UTF8))

    return read


@contextmanager
def _answering() -> Iterator[None]:
    try:
        yield
    except SolventError as error:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        raise HTTPException(status, _MEANINGS[503] if status == 503 else str(error)) from error


def _taking(model: type[Progress]) -> dict[str, Any]:
    body = {"required": True, "content": {"application/json": {"schema": model.model_json_schema()}}}
    responses = _documented(404, 409, 413, 422)
    return {"openapi_extra": {"requestBody": body}, "response_model": Standing, "responses": responses}


def _documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}
