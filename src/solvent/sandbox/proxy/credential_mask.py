"""Keeps a credential that the trusted side added from coming back in the response."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

_SHORTEST = 6


class Mask:
    """Stars out secrets in a stream without changing its length, even where a chunk ends inside one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets for form in _forms(secret) if len(form) >= _SHORTEST}
        self._forms = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._forms)), re.IGNORECASE)
        self._held = b""

    def __bool__(self) -> bool:
        return bool(self._forms)

    def whole(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: b"*" * len(found[0]), data) if self else data

    def feed(self, chunk: bytes) -> bytes:
        """What is safe to pass on. An ending that could begin a secret waits for the next chunk, or for `flush`."""
        if not self:
            return chunk
        data = self.whole(self._held + chunk)
        ending = data[-len(self._forms[0]) :].lower()
        sizes = range(len(ending), 0, -1)
        held = next((size for size in sizes if any(form.startswith(ending[-size:]) for form in self._forms)), 0)
        self._held = data[len(data) - held :]
        return data[: len(data) - held]

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held


def _forms(secret: str) -> Iterator[bytes]:
    """The ways in which a site commonly repeats a header, in lower case."""
    for text in {secret, secret.rpartition(" ")[2]}:
        as_json = json.dumps(text)[1:-1]
        escaped = (quote(text), quote(text, safe=""), quote_plus(text), html.escape(text), as_json.replace("/", "\\/"))
        yield from (form.encode().lower() for form in (text, as_json, *escaped))
        for offset in range(3):  # Inside longer base64, the characters at each end depend on the neighbours.
            aligned = text.encode()[offset:]
            for encode in (base64.b64encode, base64.urlsafe_b64encode):
                yield encode(aligned[: len(aligned) // 3 * 3]).lower()
