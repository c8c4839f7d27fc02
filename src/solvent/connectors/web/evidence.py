"""Pages as evidence for claims, and posts as marks in the funnel. Only Solvent's own copy of a page counts."""

from datetime import timedelta
from urllib.parse import unquote_plus, urlsplit

from solvent.connectors.web import kept_pages
from solvent.connectors.web.host_grants import WRITE
from solvent.connectors.web.kept_pages import KeptPage
from solvent.core.errors import SolventError
from solvent.core.events import Event
from solvent.core.text import line
from solvent.evidence import marks
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.claims.overstatement import tokens
from solvent.evidence.hooks import FunnelSource, own_addresses
from solvent.gate import action_records
from solvent.gate.action_records import ActionRecord
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.store.venture import Venture

_LIVE = "live online reachable"
_OURS = "deployed published"


def _verify(venture: Venture, cited: Citation) -> Finding:
    from solvent.connectors.web.fetcher import address

    url = address(cited.reference)
    about_now = not cited.quote or not {*_LIVE.split(), *_OURS.split()}.isdisjoint(tokens(cited.statement))
    page = _fetched(venture, cited, url, timedelta(days=0 if about_now else venture.settings.claims.fresh_days))
    status, when = page.status, venture.local(page.fetched_at)
    if not 200 <= status < 300:
        return Finding(False if status in (404, 410) else None, f"{url} answered {status} on {when}.")
    host = urlsplit(page.final_url).hostname or ""
    text = venture.log.body(page.body)
    # Many sites answer for a missing page with their front page or a sign-in form, and a lapsed domain with another.
    moved = _place(page.final_url) != _place(url)
    led = f"led to {line(page.final_url)}, which " if moved else ""
    own = _is_own(venture, url) or _is_own(venture, page.final_url)
    return Finding(
        True,
        f"{url} {led}answered {status} on {when}.",
        verbs="" if moved else f"{_LIVE} {_OURS}" if own else _LIVE,
        words=f"page site website at on to and{' i we our my' if own else ''}",
        names=(cited.reference, url, url.rstrip("/"), host),
        passage=text,
        whole=bool(text) and not text.endswith("…"),
        source="own" if own else "outside",
        echoed="\n".join([unquote_plus(urlsplit(url).query), *_posts_to(venture, host)]),
        party=host,
    )


def _place(url: str) -> str:
    parts = urlsplit(url)
    return parts.netloc.removeprefix("www.") + parts.path.rstrip("/")


def _is_own(venture: Venture, url: str) -> bool:
    """A repository's files are served from other hosts too, under the same path."""
    place = f"{_place(url)}/".lower()
    return any(
        place.startswith(f"{own.place.removeprefix('www.')}/".lower())
        or (own.is_repository and f"{urlsplit(own.url).path}/".lower() in place)
        for own in own_addresses(venture)
    )


def _url_and_text(write: ActionRecord) -> tuple[str, str]:
    return write.args["url"], write.args["text"]


def _posts_to(venture: Venture, host: str) -> list[str]:
    posts = map(_url_and_text, action_records.find(venture, WRITE, states=action_records.NOT_FAILED))
    return [text for url, text in posts if host.removeprefix("www.") in url]


def _fetched(venture: Venture, cited: Citation, url: str, age: timedelta) -> KeptPage:
    from solvent.gate import gate

    kept = kept_pages.latest(venture, url)
    if kept and 200 <= kept.status < 300 and venture.now() - kept.fetched_at < age:
        return kept
    # As the agent's own action, so that the owner's policy for reading the web holds here too.
    outcome = gate.propose(venture, cited.caller, "web.fetch", {"url": url})
    page = kept_pages.latest(venture, url)
    if page is None or page == kept:
        old = f"The copy of {url} from {venture.local(page.fetched_at)} is not fresh enough. " if page else ""
        raise SolventError(f"{old}The page could not be fetched. {line(outcome.text, 300)}")
    return page


class _WriteDone(ActionDone):
    status: int = 0


def _mark_post(venture: Venture, event: Event) -> None:
    """The site accepted it, but only a person can tell whether anybody sees it. So the mark is not sure."""
    from solvent.screening import repeats

    done = _WriteDone.of(event)
    if done.status < 400 and (write := action_records.get(venture, done.id)):
        url, text = _url_and_text(write)
        if repeats.is_post(text):
            host = urlsplit(url).hostname or ""
            marks.reach(venture, "exposure", host, f"A post to {host}: {text}", event.at, sure=False)


FEATURE = Feature(Verifier("page", _verify), FunnelSource(WRITE, _mark_post))
