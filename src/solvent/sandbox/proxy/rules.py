"""What the proxy asks of whoever sets its policy, and how it tells a read from a write."""

import re
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import parse_qsl, urlsplit

from solvent.sandbox.proxy import prose

MESSAGE = "WebSocket message"
"""The method of a message on an open WebSocket, which is judged as a request is. No real method has a space."""
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_MAX_FETCH_REQUEST = 4 << 20
_FETCH_LINE = re.compile(
    rb"(command=(ls-refs|fetch|bundle-uri)|done|peel|symrefs|unborn|thin-pack|no-progress|include-tag|ofs-delta"
    rb"|sideband-all|wait-for-done|deepen-relative|(agent|object-format|session-id)=[!-~]{1,100}"
    rb"|(want|have|shallow) [0-9a-f]{40,64}( [ -~]{1,400})?"
    rb"|(ref-prefix|want-ref|deepen|deepen-since|deepen-not|filter|packfile-uris) \S{1,400})\n?"
)


@dataclass(frozen=True)
class ProxiedRequest:
    method: str
    url: str
    """Exactly what will be fetched: http or https, with the host in lower case and no `..` in the path."""
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes
    is_write: bool

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


@dataclass(frozen=True)
class Refusal:
    text: str
    """The body of the answer: why, and how to ask."""
    status: int = 403


@dataclass(frozen=True)
class Pass:
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """These replace the agent's headers of the same names. Their values are masked in the response."""
    secrets: Collection[str] = field(default=(), repr=False)
    """More to mask, such as the token inside one of those values."""
    withheld: Collection[str] = ()
    """Headers to leave out of the response, in lower case, such as a cookie that would sign the agent in for good."""
    last_check: Callable[[], None] = field(default=lambda: None, repr=False, compare=False)
    """Called once the site is connected, just before the request leaves. Nothing is sent if it raises SolventError."""


class Rules(Protocol):
    """Called from the proxy's threads, one call at a time, and never after the sandbox has ended."""

    @property
    def allowed_private(self) -> Collection[str]:
        """As `addresses.is_listed` reads them."""

    def judge(self, request: ProxiedRequest) -> Refusal | Pass:
        """Asked before the host's name is looked up. Nothing is sent if this raises."""

    def record(self, request: ProxiedRequest, status: int, size: int) -> None:
        """Once for each request that passed. The status is 0 if no answer came, in which case it may have arrived."""


def is_write(method: str, url: str, headers: Mapping[str, str], body: bytes) -> bool:
    parts = urlsplit(url)
    overridden = any(name.replace("_", "-") in _OVERRIDES for name in headers) or any(
        name.lower() in ("_method", *_OVERRIDES) for name, _ in parse_qsl(parts.query)
    )
    if overridden or "upgrade" in headers or prose.found(url, headers):
        return True
    if method == "POST" and parts.path.endswith("/git-upload-pack") and not parts.query:
        return not _is_git_fetch(headers, body)
    return method not in ("GET", "HEAD", "OPTIONS") or bool(body)


def _is_git_fetch(headers: Mapping[str, str], body: bytes) -> bool:
    """The path alone proves nothing: many servers take any POST, whatever follows their own address."""
    if headers.get("content-type") != "application/x-git-upload-pack-request":
        return False
    try:
        if headers.get("content-encoding") == "gzip":
            unpacker = zlib.decompressobj(wbits=31)
            body = unpacker.decompress(body, _MAX_FETCH_REQUEST)
            if not unpacker.eof or unpacker.unused_data:
                return False
        at = 0
        while at < len(body):
            size = int(body[at : at + 4], 16)
            if body[at : at + 4] not in (b"0000", b"0001") and not _FETCH_LINE.fullmatch(body, at + 4, at + size):
                return False
            at += max(size, 4)
    except (zlib.error, ValueError):
        return False
    return bool(body)
