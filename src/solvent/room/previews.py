"""Shows an agent's site from its frozen files, in a frame that has no origin, no cookies and no network.

Such a frame's requests carry no cookie, so the address itself is the permission: it is signed, opens the files of one
request, and expires.
"""

import hmac
import mimetypes
import re
import time
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import RedirectResponse, Response

from solvent.owner import cards
from solvent.room import access
from solvent.room.access import Authenticator
from solvent.room.responses import Id

router = APIRouter()
_HOUR_S = 3600
_FROM_THE_ROOT = re.compile(
    rb"""((?:\b(?:href|src|poster|data|background)\s*=\s*|url\(\s*|@import\s*)(?:["']|&quot;)?)/(?!/)""", re.IGNORECASE
)
_LOADED_BY_SCRIPT = re.compile(rb"""(\b(?:import|from|fetch)\s*\(?\s*["'`])/(?!/)""")
_LIST_OF_PICTURES = re.compile(
    rb"""srcset\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)|image-set\((?:[^()]|\([^()]*\))*\)""", re.IGNORECASE
)
_IN_A_LIST = re.compile(rb"""((?:srcset\s*=\s*|image-set\(\s*|,\s*)["']?\s*)/(?!/|9j/)""", re.IGNORECASE)
"""A JPEG that is written out in base64 also starts with a slash, after a comma."""
_KINDS = {"webp": "image/webp", "avif": "image/avif", "js": "text/javascript", "mjs": "text/javascript"}
"""Those that not every machine's table has."""
_EARLY_CONNECTIONS = re.compile(rb"<link\b[^<>]*\b(?:preconnect|dns-prefetch)\b[^<>]*>", re.IGNORECASE)


def _signature(auth: Authenticator, slug: str, number: int, mode: str, hour: int) -> str:
    return hmac.new(auth.secret, f"{slug} {number} {mode} {hour}".encode(), "sha256").hexdigest()[:32]


def address(visit: access.Visit, number: int, *, scripts: bool) -> str:
    """Good for an hour or two."""
    (slug, _), mode = access.addressed(visit.request), "scripts" if scripts else "still"
    signature = _signature(access.authenticator_of(visit.request), slug, number, mode, int(time.time()) // _HOUR_S)
    return f"/preview/{slug}/{number}/{mode}/{signature}/"


@router.get("/preview/{slug}/{number}/{mode}/{signature}/{path:path}")
def preview(request: Request, slug: str, number: Id, mode: str, signature: str, path: str) -> Response:
    auth, hour = access.authenticator_of(request), int(time.time()) // _HOUR_S
    if not any(access.same(signature, _signature(auth, slug, number, mode, hour - ago)) for ago in (0, 1)):
        raise HTTPException(403, "This preview has expired. Open its request again.")
    venture, prefix = auth.ventures[slug], f"/preview/{slug}/{number}/{mode}/{signature}/"
    bundle = cards.bundle_of(venture, number)
    asked = f"{bundle.site or ''}{path}"
    is_folder = not path or path.endswith("/")
    spellings = (f"{asked}{cards.HOME_PAGE}",) if is_folder else (asked, f"{asked}.html")
    name, code = next((name for name in spellings if name in bundle.files), asked), 200
    headers = _isolating_headers(request, prefix, scripts=mode == "scripts")
    if name not in bundle.files:
        # As a host does. A page's relative links depend on whether its address ends in a slash.
        other = f"{asked.rstrip('/')}.html" if is_folder else f"{asked}/{cards.HOME_PAGE}"
        if other in bundle.files:
            return RedirectResponse(prefix + quote(path.rstrip("/") if is_folder else f"{path}/"), 307, headers)
        if (missing := f"{bundle.site or ''}404.html") not in bundle.files:
            return Response(f"This site has no page /{path}.", 404, headers, "text/plain")
        name, code = missing, 404
    kind = _KINDS.get(name.rpartition(".")[2].lower()) or mimetypes.guess_type(name)[0] or "text/plain"
    return Response(under(prefix, cards.content(venture, bundle.files, name), kind), code, headers, kind)


def under(prefix: str, content: bytes, kind: str) -> bytes:
    """A site expects to be at the root of its host. This moves the addresses that start there under `prefix`."""
    moved = rb"\1" + prefix.encode()
    if kind in ("text/html", "text/javascript"):
        content = _LOADED_BY_SCRIPT.sub(moved, content)
    if kind in ("text/html", "text/css", "image/svg+xml"):
        content = _LIST_OF_PICTURES.sub(lambda listed: _IN_A_LIST.sub(moved, listed[0]), content)
        content = _FROM_THE_ROOT.sub(moved, _EARLY_CONNECTIONS.sub(b"", content))
    return content


def _isolating_headers(request: Request, prefix: str, *, scripts: bool) -> dict[str, str]:
    # Only the control room's own policy keeps a frame from navigating away, so outside a frame no script runs.
    runs = scripts and request.headers.get("sec-fetch-dest") == "iframe"
    origins = access.authenticator_of(request).origins(request.headers["host"])
    own = " ".join(f"{origin}{prefix}" for origin in sorted(origins))
    policy = (
        f"sandbox{' allow-scripts' if runs else ''}; default-src {own} data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "frame-src 'none'; worker-src 'none'; object-src 'none'; form-action 'none'; base-uri 'none'; "
        "frame-ancestors 'self'"
    )
    return {"content-security-policy": policy, "access-control-allow-origin": "*", "referrer-policy": "no-referrer"}
