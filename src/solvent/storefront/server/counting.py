"""Counts visitors in memory, and gives the daemon only totals. No address leaves this process."""

import asyncio
import re
import secrets
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b

from solvent.storefront.messages import CountVisits
from solvent.storefront.server.daemon import Daemon, Unavailable
from solvent.storefront.server.visit import Visit

MOST_REMEMBERED, MOST_NAMES = 100_000, 500
_REFERRER = re.compile(r"[a-z-]+://(?:www\.)?([a-z0-9.-]{1,80})(?:[:/]|$)")


@lru_cache(1024)
def is_a_browser(agent: str) -> bool:
    """Solvent's own fetches and checks do not say "Mozilla", and the library knows its headless browser."""
    from crawleruseragents import is_crawler  # type: ignore[import-untyped]

    # Previewers that the library lacks say "compatible", or give an address.
    return agent.startswith("Mozilla/") and not re.search(r"\bcompatible|https?:|@", agent) and not is_crawler(agent)


class Tally:
    def __init__(self) -> None:
        self._day, self._salt, self._seen = 0, b"", set[bytes]()
        self._counts = Counter[tuple[str, str, str]]()
        self._sending: asyncio.Task[None] | None = None

    def watch(self, visit: Visit, status: int, content_type: str) -> None:
        headers, site = visit.request.headers, visit.site.name
        agent = headers.get("user-agent", "")
        if visit.request.method != "GET" or status not in (200, 304) or not content_type.startswith("text/html"):
            return
        if not is_a_browser(agent[:400]) or "sec-purpose" in headers:
            return
        self._add(site, "page", visit.path[:120])
        if self._is_new(f"{site} {visit.address} {agent}"):
            self._counts[site, "visitors", ""] += 1
            found = _REFERRER.match(headers.get("referer", "").lower())
            if found and found[1] != visit.request.url.hostname:
                self._add(site, "referrer", found[1])
        if self._sending is None or self._sending.done():
            self._sending = asyncio.create_task(self._send(visit.daemon))

    def _add(self, *key: *tuple[str, str, str]) -> None:
        if key in self._counts or len(self._counts) < MOST_NAMES:
            self._counts[key] += 1

    def _is_new(self, visitor: str) -> bool:
        """Today. The salt is never stored, so no hash can be traced to an address."""
        if (day := int(time.time() // 86_400)) != self._day or len(self._seen) >= MOST_REMEMBERED:
            self._day, self._salt, self._seen = day, secrets.token_bytes(16), set()
        known = len(self._seen)
        self._seen.add(blake2b(visitor.encode(), key=self._salt, digest_size=8).digest())
        return len(self._seen) > known

    async def _send(self, daemon: Daemon) -> None:
        while self._counts:
            await asyncio.sleep(daemon.batch_s)
            counts = self._counts.copy()
            with suppress(Unavailable):
                await daemon.ask(CountVisits([(*key, times) for key, times in counts.items()]))
                self._counts -= counts
