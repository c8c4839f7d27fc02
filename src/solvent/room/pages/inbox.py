"""The inbox, a request with its files, and the board."""

from posixpath import basename
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter
from starlette.responses import Response

from solvent.gate import grants, requests
from solvent.memory import snapshots
from solvent.owner import cards
from solvent.owner.status import Status
from solvent.room import previews, responses
from solvent.room.responses import Id, Visit
from solvent.team import views as tasks

router = APIRouter()
MOST_FILES_LISTED = 300


@router.get("/inbox")
def inbox(visit: Visit) -> Response:
    venture = visit.venture
    return responses.page(
        visit,
        "inbox.html",
        lambda _: {
            "waiting": [(request, cards.terms(venture, request)) for request in requests.pending(venture)],
            "decided": cards.decided(venture, 15),
            "grants": [
                (grant, grants.used_today(venture, grant), grants.reach(venture, grant))
                for grant in grants.in_force(venture)
            ],
        },
    )


@router.get("/requests/{number}")
def request_page(visit: Visit, number: Id, scripts: bool = False) -> Response:
    def content(_: Status) -> dict[str, Any]:
        request = requests.get(visit.venture, number)
        bundle = cards.bundle(visit.venture, request)
        changed = {change.path: change.kind for change in snapshots.changes(bundle.previous, bundle.files)}
        paths = sorted({*bundle.files, *changed}, key=lambda path: (path not in changed, path))
        return {
            "request": request,
            "terms": cards.terms(visit.venture, request) if request.state in ("pending", "approved") else None,
            "earlier": cards.decided(visit.venture, 5, like=request),
            "bundle": bundle,
            "changed": changed if bundle.previous else {},
            "tree": _tree(paths[:MOST_FILES_LISTED]),
            "unlisted": len(paths[MOST_FILES_LISTED:]),
            "preview": None if bundle.site is None else previews.address(visit, number, scripts=scripts),
            "scripts": scripts,
        }

    return responses.page(visit, "request.html", content)


def _tree(paths: list[str]) -> list[tuple[str, list[str]]]:
    """Each folder with its files."""
    folders: dict[str, list[str]] = {}
    for path in sorted(paths):
        folders.setdefault(path.removesuffix(basename(path)), []).append(path)
    return sorted(folders.items())


@router.get("/requests/{number}/file")
def file(visit: Visit, number: Id, path: str) -> Response:
    def content(_: Status) -> dict[str, Any]:
        bundle = cards.bundle_of(visit.venture, number)
        viewed = cards.view(visit.venture, bundle, path)
        return {"number": number, "path": path, "file": bundle.files.get(path), "viewed": viewed}

    return responses.page(visit, "file.html", content)


@router.get("/requests/{number}/download")
def download(visit: Visit, number: Id, path: str) -> Response:
    content = cards.content(visit.venture, cards.bundle_of(visit.venture, number).files, path)
    saved = {"content-disposition": f"attachment; filename*=utf-8''{quote(basename(path), safe='')}"}
    return Response(content, headers=saved, media_type="application/octet-stream")


@router.get("/board")
def board(visit: Visit) -> Response:
    return responses.page(visit, "board.html", lambda _: {"tasks": tasks.listing(visit.venture)})


@router.get("/tasks/{number}")
def task(visit: Visit, number: Id) -> Response:
    return responses.page(visit, "task.html", lambda _: {"task": tasks.detail(visit.venture, number)})
