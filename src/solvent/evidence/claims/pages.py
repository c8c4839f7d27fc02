"""A page as evidence: as Solvent fetched it, and never as an agent says that it was."""

from collections.abc import Callable
from datetime import timedelta
from urllib.parse import unquote_plus, urlsplit

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.evidence.claims.findings import Citation, Finding
from solvent.evidence.claims.overstatement import tokens
from solvent.gate import gate
from solvent.store.database import Row
from solvent.store.venture import Venture

_LIVE = "live online reachable"
_OURS = "deployed published"


def verify(address: Callable[[str], str], venture: Venture, cited: Citation) -> Finding:
    """`address` spells a URL as the record of pages does."""
    url = address(cited.reference)
    about_now = not cited.quote or not {*_LIVE.split(), *_OURS.split()}.isdisjoint(tokens(cited.statement))
    page = _fetched(venture, cited, url, timedelta(days=0 if about_now else venture.settings.claims.fresh_days))
    status, when = page["status"], venture.local(page["fetched_at"])
    if not 200 <= status < 300:
        return Finding(False if status in (404, 410) else None, f"{url} answered {status} on {when}.")
    host = urlsplit(page["final_url"]).hostname or ""
    text = venture.log.body(page["body"])
    # Many sites answer for a missing page with their front page or a sign-in form, and a lapsed domain with another.
    moved = _place(page["final_url"]) != _place(url)
    led = f"led to {line(page['final_url'])}, which " if moved else ""
    own = _is_own(venture, url) or _is_own(venture, page["final_url"])
    return Finding(
        True,
        f"{url} {led}answered {status} on {when}.",
        verbs="" if moved else f"{_LIVE} {_OURS}" if own else _LIVE,
        words=f"page site website at on to and{' i we our my' if own else ''}",
        names=(cited.reference, url, url.rstrip("/"), host),
        passage=text,
        whole=bool(text) and not text.endswith("…"),
        source="own" if own else "outside",
        echoed="\n".join([unquote_plus(urlsplit(url).query), *_posted(venture, host)]),
        party=host,
    )


def _place(url: str) -> str:
    parts = urlsplit(url)
    return parts.netloc.removeprefix("www.") + parts.path.rstrip("/")


def _is_own(venture: Venture, url: str) -> bool:
    """A repository's files are served from other hosts too, under the same path."""
    repositories = (urlsplit(row["url"]).path for row in venture.store.all("SELECT DISTINCT url FROM pushes"))
    place = f"{_place(url)}/".lower()
    return place.startswith(tuple(f"{own.removeprefix('www.')}/".lower() for own in owned(venture))) or any(
        f"{path}/".lower() in place for path in repositories
    )


def _posted(venture: Venture, host: str) -> list[str]:
    rows = venture.store.all("SELECT args FROM actions WHERE name = 'web.write' AND state <> 'failed'")
    site = host.removeprefix("www.")
    return [row["args"]["text"] for row in rows if site in row["args"]["url"]]


def _fetched(venture: Venture, cited: Citation, url: str, age: timedelta) -> Row:
    sql = "SELECT * FROM pages WHERE url = ? OR final_url = ? ORDER BY seq DESC LIMIT 1"
    kept = venture.store.one(sql, url, url)
    if kept and 200 <= kept["status"] < 300 and venture.now() - kept["fetched_at"] < age:
        return kept
    # As the agent's own action, so that the owner's policy for reading the web holds here too.
    outcome = gate.propose(venture, cited.caller, "web.fetch", {"url": url})
    page = venture.store.one(sql, url, url)
    if page is None or page == kept:
        old = f"The copy of {url} from {venture.local(page['fetched_at'])} is not fresh enough. " if page else ""
        raise SolventError(f"{old}The page could not be fetched. {line(outcome.text, 300)}")
    return page


def owned(venture: Venture) -> list[str]:
    """The addresses at which the venture publishes."""
    rows = venture.store.all(
        "SELECT url FROM sites UNION SELECT 'https://' || domain FROM sites WHERE domain IS NOT NULL "
        "UNION SELECT url FROM pushes UNION SELECT url FROM links"
    )
    return [row["url"].partition("://")[2].rstrip("/") for row in rows]
