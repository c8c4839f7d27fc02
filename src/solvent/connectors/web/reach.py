"""The owner's rules that every request obeys, whether the proxy carries it or the trusted side makes it."""

import re
from fnmatch import fnmatchcase
from posixpath import normpath
from urllib.parse import unquote, urlsplit

from solvent.connectors.web.events import WebRead
from solvent.connectors.web.settings import WebSettings
from solvent.core.errors import SolventError
from solvent.gate.action import NotYet
from solvent.gate.stop import Stopped, is_stopped
from solvent.screening import leaks
from solvent.store.facts import Fact
from solvent.store.venture import Venture

LONGEST_URL = 8000
_REQUESTS = Fact[dict[str, int]]("web.minute", {})
"""How many were made in the latest minute."""
_PUBLISHED_KEYS = re.compile(rb"A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}")
"""Sites put these in their own signed downloads and embedded maps."""


class TooFast(NotYet):
    def __init__(self, cap: int) -> None:
        super().__init__(f"The owner allows {cap:,} web requests a minute.", "Wait for the next minute.")


def host_of(url: str) -> str:
    """What a grant or a credential is for: the name, and the port unless it is the usual one."""
    return urlsplit(url).netloc


def is_denied(url: str, patterns: tuple[str, ...]) -> bool:
    """`url` has its host in lower case and ASCII. Its path is compared as a server would understand it."""
    parts = urlsplit(url)
    host, written = (parts.hostname or "").rstrip("."), unquote(parts.path).lower().replace("\\", "/")
    path = normpath(re.sub("/+", "/", f"/{written}"))[1:]
    query = f"?{unquote(parts.query).lower()}" if parts.query else ""
    for pattern in patterns:
        name, _, start = pattern.partition("/")
        wanted = re.sub(r"([?\[])", r"[\1]", start) + "*"
        fits = any(fnmatchcase(f"{path}{slash}{query}", wanted) for slash in ("", "/"))
        if fits and (fnmatchcase(host, name) or fnmatchcase(host, f"*.{name}")):
            return True
    return False


def require_allowed(venture: Venture, url: str) -> None:
    venture.require_going()
    if is_stopped(venture.folder):
        raise Stopped
    if len(url) > LONGEST_URL:
        raise SolventError(f"The address is over {LONGEST_URL:,} characters.")
    if is_denied(url, venture.settings.table(WebSettings).deny):
        raise SolventError(f"The owner has denied this address on {host_of(url)}.", "Use another source.")
    require_no_secrets(venture, "The address", url)


def require_no_secrets(venture: Venture, what: str, text: str) -> None:
    """Refuses an address or headers that hold one of the owner's secrets."""
    data = unquote(text).encode()
    known = venture.secrets.found_in(data)
    leaks.require_no_secrets(venture, what, data if known else _PUBLISHED_KEYS.sub(b"", data))


def count_request(venture: Venture) -> None:
    """Counts one request against the cap that all of the venture's processes share."""
    minute, cap = f"{venture.now():%Y-%m-%dT%H:%M}", venture.settings.table(WebSettings).requests_per_minute
    with venture.store.write():
        used = _REQUESTS.get(venture).get(minute, 0)
        if used >= cap:
            raise TooFast(cap)
        _REQUESTS.put(venture, {minute: used + 1})


def record_read(venture: Venture, url: str, status: int, size: int, *, actor: str, shift: int | None) -> int:
    """A status of 0 means that no answer came."""
    return venture.log.append(WebRead(host=host_of(url), status=status, size=size), actor=actor, shift=shift, body=url)
