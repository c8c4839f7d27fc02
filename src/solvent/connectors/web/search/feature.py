"""`web.search`, by Brave, Tavily, Firecrawl or SearXNG."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import StringConstraints

from solvent.connectors import http
from solvent.connectors.web import reach
from solvent.connectors.web.search.settings import SearchSettings
from solvent.connectors.web.settings import WebSettings
from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.core.settings.base import Policy
from solvent.core.text import count, line, untrusted
from solvent.core.validation import Args
from solvent.gate import gate, policy
from solvent.gate.action import Action, Call, Caller, Failed, Receipt
from solvent.gate.features import Check, Checks, Feature, Missing
from solvent.screening import screen
from solvent.store.venture import Venture

MOST_RESULTS = 8
_TRIAL = "weather"


@dataclass(frozen=True)
class Hit:
    url: str
    title: str | None = None
    description: str | None = None
    content: str | None = None

    def __str__(self) -> str:
        title, about = (re.sub(r"</?\w+>", "", text or "") for text in (self.title, self.description or self.content))
        return f"{line(html.unescape(title), 150)}\n{line(self.url, 500)}\n{line(html.unescape(about), 300)}".strip()


@dataclass(frozen=True)
class _Results:
    results: list[Hit]
    unresponsive_engines: Sequence[object] = ()


@dataclass(frozen=True)
class _Brave:
    type: Literal["search"]
    web: _Results | None = None


@dataclass(frozen=True)
class _FirecrawlData:
    web: Sequence[Hit] = ()


@dataclass(frozen=True)
class _Firecrawl:
    success: Literal[True]
    data: _FirecrawlData


def search(venture: Venture, query: str) -> Sequence[Hit]:
    settings = venture.settings.table(SearchSettings)
    with http.before_the_effect():
        key = venture.secrets.require(settings.key) if settings.key else None
    header = "X-Subscription-Token" if settings.provider == "brave" else None
    with http.Api(settings.provider, settings.url, key, header) as api:
        if settings.provider == "brave":
            terms = {"q": query, "count": MOST_RESULTS, "text_decorations": False}
            fresh = {"Cache-Control": "no-cache"}  # Brave has been known to answer 422 without it
            web = api.ask(_Brave, "GET", "/res/v1/web/search", params=terms, headers=fresh).web
            return web.results if web else []
        if settings.provider == "tavily":
            terms = {"query": query, "max_results": MOST_RESULTS, "search_depth": "basic"}
            return api.ask(_Results, "POST", "/search", json=terms).results
        if settings.provider == "firecrawl":
            return api.ask(_Firecrawl, "POST", "/v2/search", json={"query": query, "limit": MOST_RESULTS}).data.web
        return _searxng(api, query)


def _searxng(api: http.Api, query: str) -> list[Hit]:
    try:
        found = api.ask(_Results, "GET", "/search", params={"q": query, "format": "json"})
    except http.Declined as error:
        if error.status == 403:
            raise Failed(error.cause, "The owner must add json to search.formats in its settings.yml.") from error
        raise
    if found.unresponsive_engines and not found.results:
        raise Failed("SearXNG's engines did not answer, so this says nothing about the query.", temporary=True)
    return found.results


def _readable(venture: Venture, hits: Sequence[Hit]) -> Iterator[Hit]:
    for hit in hits:
        with suppress(ValueError):  # it is no address at all
            if not reach.is_denied(hit.url, venture.settings.table(WebSettings).deny):
                yield hit


class SearchArgs(Args):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]


class Search(Action[SearchArgs]):
    name = "web.search"
    summary = "Search the web. Gives titles, addresses and snippets."
    args = SearchArgs
    policy: Policy = "allow"
    has_effect = False

    def check(self, call: Call[SearchArgs]) -> None:
        screen.require_no_secrets(call.venture, "The query", call.args.query.encode())

    def hold(self, call: Call[SearchArgs], room: int) -> int:
        return call.venture.settings.convert(call.venture.settings.table(SearchSettings).usd, "USD")

    def intend(self, call: Call[SearchArgs]) -> None:
        reach.take_turn(call.venture)

    def run(self, call: Call[SearchArgs]) -> Receipt:
        hits = list(_readable(call.venture, search(call.venture, call.args.query)))[:MOST_RESULTS]
        text = untrusted("\n\n".join(map(str, hits))) if hits else "Nothing was found."
        return Receipt(text, {"results": len(hits)}, cost=call.held)


def _missing(venture: Venture) -> Iterator[str]:
    settings = venture.settings.table(SearchSettings)
    yield from http.unset(venture, "Search", settings.key)
    try:
        venture.settings.convert(settings.usd, "USD")
    except SolventError as error:
        yield f"Searches are priced in USD. {error}"


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    settings = venture.settings.table(SearchSettings)
    if missing := list(_missing(venture)):
        yield Check("Search", "fail", "It is not set up.", " ".join(missing))
    elif settings.usd and not live:
        yield Check("Search", "n/a", f"A search costs {settings.usd} USD, so only the live checks try one.")
    elif settings.usd and venture.launched_at:
        yield _booked_trial(venture)
    else:
        try:
            found = count(len(search(venture, _TRIAL)), "result")
            yield Check("Search", "pass", f"{settings.provider} gave {found}.")
        except SolventError as error:
            yield http.failed_check("Search", error)


def _booked_trial(venture: Venture) -> Check:
    if policy.usual(venture, action := Search()) in ("ask", "never"):
        return Check("Search", "n/a", "Your policy for web.search does not let one run unasked.")
    outcome = gate.perform(action, Call(venture, Caller(SOLVENT), SearchArgs(query=_TRIAL)))
    if outcome.receipt is None:
        return Check("Search", "n/a" if outcome.state == "refused" else "fail", outcome.text)
    found = count(outcome.receipt.data["results"], "result")
    return Check("Search", "pass", f"It gave {found}, for {venture.show(outcome.receipt.cost)}.")


FEATURE = Feature(Search(), Missing(_missing), Checks(_checks))
