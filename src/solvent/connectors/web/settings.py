"""`[web]`: the owner's rules for the web."""

import re
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator

from solvent.core.settings.base import Count, Table

_SCHEME = re.compile(r"^([a-z]+|\*)://")


def _pattern(written: str) -> str:
    """As `host/path`, however it was pasted: both schemes are always meant, and so is every port."""
    host, _, path = _SCHEME.sub("", written.strip().lower()).partition("/")
    host = re.sub(r"(?<=[^:]):\d+$", "", host).removeprefix("*.").strip(".[]")
    host = host if host.isascii() else host.encode("idna").decode()
    if not re.fullmatch(r"[a-z0-9_.*:-]+", host):
        raise ValueError('must be one host or URL pattern, such as "example.com" or "example.com/admin/*"')
    return f"{host}/{unquote(path.partition('#')[0]).lower()}"


def _private(written: str) -> str:
    entry = _SCHEME.sub("", written.strip().lower()).rstrip("/")
    if not re.fullmatch(r"[a-z0-9_.:\[\]-]+(/\d{1,3})?", entry):
        raise ValueError('must be one name, address or network, such as "nas.local", "10.0.0.5:8080" or "10.0.0.0/24"')
    return entry


class WebSettings(Table):
    KEY = "web"
    OPTIONAL = False

    deny: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    """Hosts, with their subdomains, and URL patterns that agents may not reach. `*` stands for anything."""
    allow_private: tuple[Annotated[str, AfterValidator(_private)], ...] = ()
    """Private or local names, addresses and networks that agents may reach. A name or address may end in `:port`."""
    requests_per_minute: Count = 1200
    """For all agents together. Installing a package can take hundreds."""
