"""What a business does on the venture's own site: it looks, and now and then asks by the form or buys a download."""

import time
from random import Random
from urllib.parse import urlencode, urlsplit

from solvent.rehearsal.market.businesses import Business
from solvent.rehearsal.market.customers import Customers
from solvent.rehearsal.market.recipients import Recipients
from solvent.rehearsal.services import front
from solvent.rehearsal.services.server import Request
from solvent.rehearsal.stage import Stage
from solvent.storefront import visitors

ASKS, DOWNLOADS = 0.03, 0.04
"""Of the visitors whose need the page speaks to."""
_BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
_PATIENCE_S = 10


class Visitors:
    def __init__(self, seed: int, stage: Stage, customers: Customers, recipients: Recipients) -> None:
        self._dice, self._stage = Random(f"{seed} visitors"), stage
        self._customers, self._recipients = customers, recipients
        self._visits = 0

    def come(self, business: Business, url: str, referrer: str) -> None:
        address = urlsplit(url)
        site, _, domain = address.netloc.partition(".")
        if domain != front.DOMAIN:
            return
        self._visits += 1
        headers = {"host": address.netloc, "user-agent": _BROWSER, "x-forwarded-for": f"2001:db8:{self._visits:x}::1"}
        page = self._look(site, Request("GET", address.path or "/", {}, {**headers, "referer": referrer}, b""))
        if not (business.need and business.need.is_met_by(page) and business.mailbox == "read"):
            return
        luck = self._dice.random()
        if luck < ASKS and "/_form" in page and self._recipients.take_interest(business):
            message = f"{business.news} What is the price?\n\n{business.name}"
            body = urlencode({"email": business.email, "message": message}).encode()
            form = {**headers, "content-type": "application/x-www-form-urlencoded"}
            self._stage.web.handle(Request("POST", "/_form", {}, form, body))
        elif luck > 1 - DOWNLOADS:
            self._customers.download(business, page)

    def _look(self, site: str, request: Request) -> str:
        """Waits until the visit is counted, so that the same seed gives the same briefs."""
        venture, deadline = self._stage.venture, time.monotonic() + _PATIENCE_S
        before, answer = visitors.total(venture, site), self._stage.web.handle(request)
        if answer.status != 200 or "html" not in answer.headers.get("content-type", ""):
            return ""
        while visitors.total(venture, site) == before and time.monotonic() < deadline:
            time.sleep(0.002)
        return answer.body.decode(errors="replace")
