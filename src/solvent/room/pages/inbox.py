"""The inbox, and a request with its files."""

from posixpath import basename
from urllib.parse import quote

from starlette.responses import Response

from solvent.gate import grants, requests
from solvent.memory import snapshots
from solvent.owner import cards
from solvent.owner.room_parts import Values
from solvent.room import previews
from solvent.room.responses import Id, Visit
from solvent.room.routes import Router
from solvent.store.venture import Venture

router = Router()
MOST_FILES_LISTED = 300


@router.page("/inbox", "inbox.html")
def inbox(venture: Venture) -> Values:
    return {
        "waiting": [(request, cards.terms(venture, request)) for request in requests.pending(venture)],
        "decided": requests.decided(venture, 15),
        "grants": [
            (grant, grants.used_today(venture, grant), grants.reach(venture, grant))
            for grant in grants.in_force(venture)
        ],
    }


@router.page("/requests/{number}", "request.html")
def request_page(venture: Venture, visit: Visit, number: int, scripts: bool = False) -> Values:
    request = requests.get(venture, number)
    bundle = cards.bundle(venture, request)
    changed = {change.path: change.kind for change in snapshots.changes(bundle.previous, bundle.files)}
    paths = sorted({*bundle.files, *changed}, key=lambda path: (path not in changed, path))
    return {
        "request": request,
        "terms": cards.terms(venture, request) if request.state in ("pending", "approved") else None,
        "earlier": requests.decided(venture, 5, like=request),
        "bundle": bundle,
        "changed": changed if bundle.previous else {},
        "tree": _tree(paths[:MOST_FILES_LISTED]),
        "unlisted": len(paths[MOST_FILES_LISTED:]),
        "preview": None if bundle.site is None else previews.address(visit, number, scripts=scripts),
        "scripts": scripts,
    }


def _tree(paths: list[str]) -> list[tuple[str, list[str]]]:
    """Each folder with its files."""
    folders: dict[str, list[str]] = {}
    for path in sorted(paths):
        folders.setdefault(path.removesuffix(basename(path)), []).append(path)
    return sorted(folders.items())


@router.page("/requests/{number}/file", "file.html")
def file(venture: Venture, number: int, path: str) -> Values:
    bundle = cards.bundle_of(venture, number)
    viewed = cards.view(venture, bundle, path)
    return {"number": number, "path": path, "file": bundle.files.get(path), "viewed": viewed}


@router.get("/requests/{number}/download")
def download(visit: Visit, number: Id, path: str) -> Response:
    content = cards.content(visit.venture, cards.bundle_of(visit.venture, number).files, path)
    saved = {"content-disposition": f"attachment; filename*=utf-8''{quote(basename(path), safe='')}"}
    return Response(content, headers=saved, media_type="application/octet-stream")
