"""Picks out the words that people will read, from pages, documents and the fields of a request."""

import io
import re
from collections.abc import Iterable
from html import unescape

from solvent.screening import outbound
from solvent.screening.repeats import UNSPACED

_GRAPHQL = r"\s*(\{\s*\w+\s*[({]|(query|mutation|subscription|fragment)\b[\w\s]{0,80}[({])"
_WORD = rf"{UNSPACED}|(?<![^\s>])[\"'(¿¡]?[^\W\d_][^\s\d_=/:;(){{}}<>]*+(?![^\s<:;)])"
_LITERAL = r""""((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'|`([^`]*+)`"""
_SCRIPT = r"(?is)<(script|style)\b(.*?)(?:</\1>|\Z)"
_SHOWN_ATTRIBUTE = r"""(?i)\s(?:alt|title|content|value|aria-label)=(?:"([^"]*)"|'([^']*)')"""
_INLINE_TAG = r"(?i)</?(?:a|b|i|u|em|strong|span|small|code|mark|sub|sup)\b[^<>]*>"
_DOCUMENT_PART = r"word/(document|header\d*|footer\d*|footnotes)\.xml|ppt/slides/[^/]+\.xml|content\.xml"


def is_sentence(text: str) -> bool:
    """False for a name, a code or a login, which say nothing to a person."""
    words = len(re.findall(_WORD, text))
    return words >= 4 or (words >= 2 and text.rstrip().endswith((".", "!")))


def prose(fields: Iterable[str]) -> str:
    """The fields that are more than a word, as one text."""
    return "\n\n".join(it for it in fields if (" " in it.strip() or is_sentence(it)) and not re.match(_GRAPHQL, it))


def to_read(text: str) -> list[str]:
    """For `Action.words`: the whole text if it has a sentence, so that a short call to an API costs no reading."""
    return [text] if any(map(is_sentence, text.split("\n\n"))) else []


def of_file(name: str, data: bytes) -> list[str]:
    """Its paragraphs. Data, images and PDFs have none. The file must have passed `leaks.require_clean_file`."""
    name = name.lower()
    if name.endswith((".docx", ".pptx", ".odt", ".odp")):
        found = _of_document(data)
    elif name.endswith((".html", ".htm")):
        found = of_page(data.decode(errors="replace"))
    else:
        found = re.split(r"\n\s*\n", data.decode(errors="replace")) if outbound.is_prose(name) else []
    return [" ".join(words) for paragraph in found if (words := paragraph.split())]


def of_page(html: str) -> list[str]:
    scripts = [code for tag, code in re.findall(_SCRIPT, html) if tag.lower() == "script"]
    html = re.sub(_SCRIPT, "<>", html)
    described = filter(is_sentence, map("".join, re.findall(_SHOWN_ATTRIBUTE, html)))
    blocks = re.split(r"<[^<>]*>", re.sub(_INLINE_TAG, "", html))
    return [*map(unescape, [*blocks, *described]), *of_script("\n".join(scripts))]


def of_script(code: str) -> list[str]:
    """The strings in it that are sentences, which a page may show."""
    return list(filter(is_sentence, map("".join, re.findall(_LITERAL, code))))


def _of_document(data: bytes) -> list[str]:
    import zipfile

    if not data.startswith(b"PK\x03\x04"):
        return [data.decode(errors="replace")]
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        xml = b"".join(zipped.read(name) for name in zipped.namelist() if re.fullmatch(_DOCUMENT_PART, name))
    paragraphs = re.split(r"</\w+:[ph]>", xml.decode(errors="replace"))
    return [unescape(re.sub(r"<[^<>]*>", "", paragraph)) for paragraph in paragraphs]
