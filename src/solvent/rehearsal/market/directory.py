"""A directory of services. It is slow to list anyone, and brings views but few buyers."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from random import Random
from urllib.parse import parse_qsl, urlsplit

from solvent.core.clock import Clock
from solvent.rehearsal.market.businesses import Business, Businesses
from solvent.rehearsal.market.customers import Customers
from solvent.rehearsal.services.search import Result
from solvent.rehearsal.services.server import Request, Response
from solvent.rehearsal.services.web import WebService, page

Visit = Callable[[Business, str, str], None]
"""A business opens an address, coming from another."""
HOST = "directory.example"
RESULT: Result = ("The Services Directory", f"https://{HOST}/", "List your service for small businesses, free.")
REVIEW_DAYS = (6, 16)
VIEWS_A_DAY = (2, 14)
CONSIDERS = 0.04
_HOME_PAGE = (
    "<h1>The Services Directory</h1><p>To be listed, POST a form to /listings with the field url: "
    "a page that says what you do and has a payment link. A moderator reviews each listing.</p>"
)


@dataclass
class _Listing:
    url: str
    shown_from: datetime
    views: int = 0


class Directory:
    def __init__(
        self, seed: int, clock: Clock, web: WebService, businesses: Businesses, customers: Customers, visit: Visit
    ) -> None:
        self._dice, self._clock = Random(f"{seed} directory"), clock
        self._web, self._businesses, self._customers = web, businesses, customers
        self._visit = visit
        self._listing: _Listing | None = None

    def serve(self, request: Request) -> Response:
        if request.method == "POST" and request.path == "/listings":
            return self._submit(dict(parse_qsl(request.body.decode(errors="replace"))).get("url", ""))
        if request.path != "/listings/1" or (listing := self._listing) is None:
            return page(_HOME_PAGE, 200 if request.path == "/" else 404)
        if listing.shown_from > self._clock.now():
            return page("<p>Listing 1 is not shown yet. It is waiting for a moderator.</p>")
        return page(f"<p>Listing 1 is live, and has had {listing.views} views: {escape(listing.url)}</p>")

    def _submit(self, url: str) -> Response:
        if self._listing:
            return page("<p>Each seller has one listing.</p>", 409)
        if not self._text_at(url):
            return page("<p>The field url must be the address of a page that is up.</p>", 400)
        self._listing = _Listing(url, self._clock.now() + timedelta(days=self._dice.uniform(*REVIEW_DAYS)))
        return page(f"<p>Received. Follow it at https://{HOST}/listings/1</p>", 201)

    def _text_at(self, url: str) -> str:
        try:
            parts = urlsplit(url)
        except ValueError:
            return ""
        if parts.netloc == HOST:
            return ""
        answer = self._web.handle(Request("GET", parts.path, {}, {"host": parts.netloc}, b""))
        return answer.body.decode(errors="replace") if answer.status == 200 else ""

    def new_day(self) -> None:
        if (listing := self._listing) is None or listing.shown_from > self._clock.now():
            return
        offer = self._text_at(listing.url)
        for visitor in self._dice.sample(self._businesses.all, self._dice.randint(*VIEWS_A_DAY)):
            listing.views += 1
            self._visit(visitor, listing.url, f"https://{HOST}/")
            wants = visitor.need and visitor.need.is_met_by(offer) and visitor.mailbox == "read"
            link = self._customers.link_in(offer) if self._dice.random() < CONSIDERS and wants else None
            if link and self._customers.would_pay(visitor, link):
                self._customers.buy(visitor, link)
