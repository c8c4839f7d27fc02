"""Refuses a template's blank where it can be nothing but a mistake. Anywhere else, the reader judges it."""

import re

from solvent.core.errors import SolventError
from solvent.core.text import line

_NAME = r"[^\W\d][\w'\u2019. -]{0,40}"
_MERGE_FIELD = rf"\{{\{{ ?{_NAME}(?:\|[^{{}}\n]{{1,40}})?\}}\}}|\*\|\w{{3,30}}\|\*"
_ANY = rf"{_MERGE_FIELD}|\[\[?{_NAME}\]\]?(?![(\[])|\{{{_NAME}\}}|<(?!br>){_NAME}>(?![\s\S]*</)|%\w{{3,30}}%"
_ORDER_TO_FILL = rf"[\[<{{](?:(?:your|insert|enter)[ _]{_NAME}|subject|title)[\]>}}]|(?:your|insert)_\w+_here"
_MISTAKES = (
    rf"\s*(?:dear|hi|hello|hey) (?:m[rsx]s?\.? )?({_ANY})",
    rf"\s*(?:[^\W\d]+ ){{1,2}}({_MERGE_FIELD}),[ \t]*\r?\n",  # a greeting in any language
    rf"\s*({_MERGE_FIELD}|{_ORDER_TO_FILL})\s*\Z",
)
_DEAD_LINK = rf"""<a\s(?:[^<>]*\s)?href=["']({_ANY}|{_ORDER_TO_FILL})["']"""


def require_no_placeholders(what: str, *texts: str) -> None:
    """Refuses a text that opens by greeting a blank, or is nothing but one."""
    for text in texts:
        for pattern in _MISTAKES:
            _refuse(what, re.match(pattern, text, re.IGNORECASE))


def require_real_name(what: str, name: str) -> None:
    """Refuses a thing whose whole name is a blank."""
    _refuse(what, re.fullmatch(f"({_ANY})", name))


def require_real_links(what: str, html: str) -> None:
    """Refuses a link to a blank, unless the page has a script that might fill it in."""
    if "<script" not in html.lower():
        _refuse(what, re.search(_DEAD_LINK, html, re.IGNORECASE))


def _refuse(what: str, found: re.Match[str] | None) -> None:
    if found:
        raise SolventError(f"{what} has an unfilled placeholder: {line(found[1], 80)}.", "Fill it in.")
