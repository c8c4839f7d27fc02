"""Words that come back from the venture itself: a page that repeats its URL, a post on a forum, a quoted mail."""

import html
import re
from base64 import urlsafe_b64decode
from collections.abc import Sequence
from contextlib import suppress
from unicodedata import normalize
from urllib.parse import unquote

from solvent.evidence.claims import quotes
from solvent.evidence.claims.findings import Finding

_RUN_IN_A_URL, _RUN_IN_PROSE = 3, 5
"""So many words in a row are no coincidence."""
_MOSTLY = 0.8
_DOMAIN = re.compile(r"^(\w+://(?:[\w-]+\.)*?)[\w-]+(?:\.\w{2,3})?\.[a-z]+(?=[:/?#]|$)")


def _letters(text: str) -> str:
    """Without case, accents, spaces or punctuation, which a slug drops or changes."""
    return "".join(filter(str.isalnum, normalize("NFKD", text).casefold()))


def _spellings(urls: Sequence[str]) -> str:
    """The letters of these URLs, in each way that a site might decode them."""
    found = []
    for url in urls:
        for _ in range(4):
            url = html.unescape(unquote(url))
        url = re.sub(r"[\\%]u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), url)
        found.append(url)
        for piece in re.findall(r"[\w-]{8,}", url, re.ASCII):
            for decode in (bytes.fromhex, lambda text: urlsafe_b64decode(f"{text}==")):
                with suppress(ValueError):
                    found.append(decode(piece).decode())
            with suppress(ValueError):
                found.append(piece.encode().decode("idna"))
    return " ".join(map(_letters, dict.fromkeys(found)))


def is_spelled_in(text: str, urls: Sequence[str]) -> bool:
    return _letters(text) in _spellings(urls)


def is_in_url(text: str, found: Finding) -> bool:
    """Whether nearly all of its words are in the URL, in any order."""
    for name in sorted((*found.asked, found.party), key=len, reverse=True):
        text = text.replace(name, "")
    spelled, words = _spellings(found.asked), [_letters(word) for word in quotes.tokens(text)]
    return sum(len(word) for word in words if word in spelled) > _MOSTLY * sum(map(len, words))


def is_echo(text: str, found: Finding) -> bool:
    """Whether most of it only repeats the URL, or what the venture wrote."""
    return 2 * len(_letters(without(quotes.plain(text), found))) < len(_letters(text))


def without(text: str, found: Finding) -> str:
    """The text, with a gap wherever it repeats its URL or what the venture wrote."""
    # A firm's name is in its domain and all over its pages, and nobody chose it by asking.
    urls = [_DOMAIN.sub(r"\1", url) for url in found.asked]
    sources = ((_spellings(urls), _RUN_IN_A_URL), (_letters(found.told), _RUN_IN_PROSE))
    for source, run in sources:
        if source:
            text = "".join(_with_gaps(sentence, source, run) for sentence in quotes.sentences(text))
    return re.sub(rf"{quotes.GAP}(?:[ ,-]*{quotes.GAP})+", quotes.GAP, text)


def _with_gaps(sentence: str, source: str, run: int) -> str:
    words = [word for word in quotes.TOKEN.finditer(sentence) if _letters(word[0])]
    run, echoed = min(run, len(words)), set[int]()
    for first in range(len(words) - run + 1):
        if _letters("".join(word[0] for word in words[first : first + run])) in source:
            echoed.update(word.start() for word in words[first : first + run])
    return quotes.TOKEN.sub(lambda word: quotes.GAP if word.start() in echoed else word[0], sentence)
