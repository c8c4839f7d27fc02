"""`POST /_form`. The visitor is thanked only once the daemon has stored the message."""

import time
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from ipaddress import ip_network

from starlette.exceptions import HTTPException
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.responses import Response

from solvent.storefront.messages import Message
from solvent.storefront.server.visit import Visit, page

LARGEST = 64_000
MOST_AN_HOUR, MOST_REMEMBERED = 10, 50_000


@dataclass(frozen=True)
class StoreForm(Message[bool]):
    site: str
    text: str


class Forms:
    def __init__(self) -> None:
        self._hour, self._sent = 0, Counter[object]()

    async def respond(self, visit: Visit) -> Response:
        if visit.request.method != "POST":
            raise HTTPException(405, 'Nothing was sent. The form needs method="post".', {"allow": "POST"})
        text = await _text(visit)
        if visit.site.preview_key:
            return page("This is a preview", "<p>Nothing was sent.</p>")
        if not (self._has_room(visit.address) and await visit.daemon.ask(StoreForm(visit.site.name, text))):
            raise HTTPException(429, "Your message was not sent, since too many have come. Please try again later.")
        return page("Thank you", '<p>Your message was sent.</p><p><a href="/">Back to the site</a></p>')

    def _has_room(self, address: str) -> bool:
        if (hour := int(time.time() // 3600)) != self._hour or len(self._sent) > MOST_REMEMBERED:
            self._hour, self._sent = hour, Counter()
        source = ip_network((address, 64), strict=False) if ":" in address else address
        self._sent[source] += 1
        return self._sent[source] <= MOST_AN_HOUR


async def _text(visit: Visit) -> str:
    headers, body = visit.request.headers, await visit.body(LARGEST)

    async def parts() -> AsyncGenerator[bytes, None]:
        yield body
        yield b""

    kind = headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in ("multipart/form-data", "application/x-www-form-urlencoded"):
        raise HTTPException(415, "Nothing was sent. Send the fields as an HTML form does.")
    try:
        form = await (MultiPartParser if kind.startswith("multipart") else FormParser)(headers, parts()).parse()
    except (MultiPartException, ValueError):
        raise HTTPException(400, "Nothing was sent, since the form could not be read.") from None
    if any(not isinstance(value, str) and value.size for _, value in form.multi_items()):
        raise HTTPException(415, "Nothing was sent. Files cannot be sent here: go back, and give a link in its place.")
    rows = [
        f"{name}: {value.strip()}" for name, value in form.multi_items() if isinstance(value, str) and value.strip()
    ]
    if not rows:
        raise HTTPException(400, "Nothing was sent, since the form was empty.")
    return "\n".join(rows)
