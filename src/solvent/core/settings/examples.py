"""Telling an example that was left in the settings from the owner's own details."""

import re
from unicodedata import normalize

_BLANK = re.compile(
    r"(?:(?:your|my|our|the|example|sample)(?:full|legal|own)?(?:trading|business|company|postal|street|contact|shop)?"
    r"(?:name|address|e?mail(?:address)?|company|business)|(?:trading|business|company|postal|seller)?"
    r"(?:name|address|e?mail(?:address)?))(?:goeshere|here)?|todo|tbd|changeme|placeholder|example|x{3,}|"
)
_IN_THE_DOCS = ("atrader", "1highstreetleeds")
_RESERVED = re.compile(r"[@./](?:example\.(?:com|org|net)|example|test|invalid|localhost)\W*$", re.IGNORECASE)


def _letters(value: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKC", value).casefold())


def is_blank(value: str) -> bool:
    """Empty, or only a description of what belongs there, such as "Your trading name"."""
    return _BLANK.fullmatch(_letters(value)) is not None


def is_made_up(value: str) -> bool:
    """The seller in the docs, or an address at a domain that is reserved for examples."""
    return _letters(value) in _IN_THE_DOCS or _RESERVED.search("".join(value.split())) is not None
