"""What every request passes: it is refused, or given to a reserved path, an app or a site's files."""

import asyncio
import os
import re
from html import escape
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from solvent.storefront.messages import OWN_CHECK, ListSites, Served
from solvent.storefront.server import additions, files
from solvent.storefront.server.daemon import Daemon
from solvent.storefront.server.visit import Visit, page

_TRICK = re.compile(r"^(?!/)|[\x00-\x1f\\]|/\.\.?(/|$)")
_HOST = re.compile(r"([a-z0-9.-]+?)\.?(:\d{1,5})?")


class Front:
    def __init__(self, domain: str, daemon: Daemon, stamp: int) -> None:
        self._domain = domain
        self._daemon = daemon
        self._stamp = stamp
        self._changes = -1
        self._sites: dict[str, Served] = {}
        self._asking = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(Request(scope, receive))
        except HTTPException as refusal:
            # The rest of a refused request's body is not waited for.
            closing = {} if refusal.status_code == 404 else {"connection": "close"}
            title, headers = HTTPStatus(refusal.status_code).phrase, {**closing, **(refusal.headers or {})}
            response = page(title, f"<p>{escape(refusal.detail)}</p>", refusal.status_code, headers)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        headers, path = request.headers, request.scope["path"]
        if _TRICK.search(path) or ("content-length" in headers and "transfer-encoding" in headers):
            raise HTTPException(400, "That is not a usable request.")
        if path == OWN_CHECK and _is_from_this_machine(headers):
            asked = request.query_params.get("domain")
            return PlainTextResponse(self._domain, 200 if asked is None or await self._site(asked) else 404)
        if (site := await self._site(headers.get("host", ""))) is None:
            raise HTTPException(404, "There is no site at this address.")
        visit = Visit(request, site, self._daemon)
        if reserved := additions.RESERVED.get(path.split("/")[1]):
            return await reserved(visit)
        response = await files.respond(visit)
        for watcher in additions.WATCHERS:
            watcher(visit, response.status_code, response.headers.get("content-type", ""))
        return response

    async def _site(self, host: str) -> Served | None:
        name, _, domain = found[1].partition(".") if (found := _HOST.fullmatch(host.lower())) else ("", "", "")
        if domain != self._domain:
            return None
        if os.fstat(self._stamp).st_size != self._changes:
            async with self._asking:
                if (changes := os.fstat(self._stamp).st_size) != self._changes:
                    self._sites = {site.name: site for site in await self._daemon.ask(ListSites())}
                    self._changes = changes
        return self._sites.get(name)


def _is_from_this_machine(headers: Headers) -> bool:
    return headers.get("host", "").startswith("127.0.0.1:") and "x-forwarded-for" not in headers
