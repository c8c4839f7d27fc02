"""Mail addresses: reading one, and telling whether two reach the same person."""

import re
from collections.abc import Iterable
from hashlib import sha256

from solvent.core.errors import SolventError

_ATOM = r"[a-z0-9!#$&'*+/=?^_`{|}~-]+"
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
ADDRESS = re.compile(rf"(?=.{{3,254}}\Z)(?!.*=\?){_ATOM}(?:\.{_ATOM})*@(?:{_LABEL}\.)+{_LABEL}", re.I | re.ASCII)
"""One plain address. Quoted names, routes and encoded words could hide a second recipient, so they do not match."""


def plain(written: str) -> str:
    """The one address in "ann@firm.example" or "Ann <ann@firm.example>", in lower case."""
    named = re.fullmatch(r"[^<>@\r\n]*<([^<>]*)>", written.strip())
    name, _, domain = (named[1] if named else written).strip().lower().rpartition("@")
    try:
        address = f"{name}@{domain.encode('idna').decode()}"
    except UnicodeError:
        address = ""
    if not ADDRESS.fullmatch(address):
        raise SolventError(f"{written[:80]!r} is not one mail address.", "Give exactly one, such as ann@firm.example.")
    return address


def domain_of(address: str) -> str:
    return address.rpartition("@")[2]


def is_under(domain: str, parents: Iterable[str]) -> bool:
    return f".{domain}".endswith(tuple(f".{parent}" for parent in parents))


def mailbox(address: str) -> str:
    """A hash that is the same for each spelling that reaches the same person."""
    name, _, domain = address.lower().rpartition("@")
    name = name.partition("+")[0]
    if domain in ("gmail.com", "googlemail.com"):
        name, domain = name.replace(".", ""), "gmail.com"
    return sha256(f"{name}@{domain}".encode()).hexdigest()
