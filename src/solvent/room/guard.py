"""What every request passes first, and what every answer carries."""

from email.utils import formatdate

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from solvent.room.access import ROOT, Authenticator

LARGEST_FORM = 200_000
LARGEST_UPLOAD = 10_000_000
"""For a form whose path ends in /upload."""
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, auth: Authenticator) -> None:
        self._app = app
        self._auth = auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        root = found[0] if (found := ROOT.match(scope["path"])) else ""

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                own = {"date": formatdate(usegmt=True), "solvent-proof": self._auth.proof(root)}
                for name, value in (_HEADERS | own).items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope, Headers(scope=scope))
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app({**scope, "root_path": root}, receive, stamped)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._auth.answers_to(host):
            return 421, "Solvent does not answer to that name. Set public_url under [server] in solvent.toml."
        # A preview has no origin of its own, and can only fetch its own files.
        previewing = scope["method"] == "GET" and scope["path"].startswith("/preview/")
        if origin is not None and origin not in self._auth.origins(host) and not previewing:
            return 403, "The request came from another site. Behind a proxy, set public_url under [server]."
        largest = LARGEST_UPLOAD if scope["path"].endswith("/upload") else LARGEST_FORM
        unbounded = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > largest
        if unbounded and not scope["path"].startswith("/api/"):
            return 413, f"A form must state its length, and be under {largest // 1000:,} KB."
        return None
