"""Telling an example that was left in the settings from the owner's own details."""

import re
from unicodedata import normalize

_BLANK = re.compile(
    r"(?:insert|enter|add)?(?:(?:your|my|our|the|example|sample)(?:full|legal|own)?"
    r"(?:trading|business|company|postal|street|contact|shop)?(?:name|address|e?mail(?:address)?|company|business)"
    r"|(?:trading|business|company|postal|seller)?(?:name|address|e?mail(?:address)?))(?:goeshere|here|ltd|inc|llc)?"
    r"|todo|tb[cd]|na|none|changeme|placeholder|example|x{3,}|"
)
_RESERVED = re.compile(r"[@./](?:example\.(?:com|org|net)|example|test|invalid|localhost)\W*$", re.IGNORECASE)


def is_blank(value: str) -> bool:
    """Empty, or only a description of what belongs there, such as "Your trading name"."""
    return _BLANK.fullmatch(re.sub(r"[\W_]", "", normalize("NFKC", value).casefold())) is not None


def is_reserved(address: str) -> bool:
    """At a domain that is kept for examples, where no mail arrives."""
    return _RESERVED.search("".join(address.split())) is not None
