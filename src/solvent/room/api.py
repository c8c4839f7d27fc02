"""The owner's and viewers' part of the HTTP API. It takes only the Authorization header, never a cookie."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from solvent.owner import status
from solvent.owner.tokens import Role
from solvent.room import access
from solvent.store.venture import Venture

router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "No token, or not one that is in force."},
    403: {"description": "A worker's token."},
}


def holder(request: Request) -> tuple[Venture, Role]:
    """The venture and the role of the request's token."""
    if found := access.authenticator_of(request).find(access.bearer(request)):
        return found
    raise HTTPException(401, access.NO_TOKEN)


def viewable(found: Annotated[tuple[Venture, Role], Depends(holder)]) -> Venture:
    venture, role = found
    if role == "worker":
        raise HTTPException(403, access.ONLY_INBOX)
    return venture


@router.get("/status", responses=_REFUSALS)
def read_status(venture: Annotated[Venture, Depends(viewable)]) -> dict[str, Any]:
    """The same as `solvent status --json`."""
    return status.status(venture).json()


@router.get("/openapi.json", include_in_schema=False, dependencies=[Depends(holder)])
def read_openapi(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    return document
