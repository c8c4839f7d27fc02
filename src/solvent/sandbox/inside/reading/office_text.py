"""The paragraphs and tables in the XML of Word, PowerPoint and OpenDocument, which differ little but in names."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from .document import row

_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
_UNSEEN = {"Fallback", "del", "moveFrom", "instrText", "pPr", "rPr", "tracked-changes", "posOffset", "align"}


def lines(element: Element, links: Mapping[str, str] = {}) -> Iterator[str]:
    name = _name(element.tag)
    if name in ("p", "h"):
        text = _text(element, links).strip()
        yield from (text and f"{_mark(element)}{text}").splitlines()
    elif name in ("tr", "table-row"):
        yield row(_cells(element, links))
    elif name not in _UNSEEN:
        for child in element:
            yield from lines(child, links)


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _attribute(element: Element | None, name: str) -> str:
    return "" if element is None else next((value for key, value in element.items() if _name(key) == name), "")


def _mark(paragraph: Element) -> str:
    style = _attribute(paragraph.find("{*}pPr/{*}pStyle"), "val")
    if heading := re.fullmatch(r"Heading([1-6])|Title", style):
        return f"{'#' * int(heading[1] or 1)} "
    listed = style.startswith("List") or paragraph.find("{*}pPr/{*}numPr") is not None
    return "# " if _name(paragraph.tag) == "h" else "- " if listed else ""


def _cells(table_row: Element, links: Mapping[str, str]) -> Iterator[str]:
    for cell in table_row:
        if _name(cell.tag) in ("tc", "sdt", "table-cell", "covered-table-cell"):
            yield " / ".join(filter(None, lines(cell, links)))
            yield from [""] * (min(int(_attribute(cell.find("{*}tcPr/{*}gridSpan"), "val") or 1), 64) - 1)


def _text(element: Element, links: Mapping[str, str]) -> str:
    name = _name(element.tag)
    if name in _UNSEEN:
        return ""
    inner = (element.text or "") + "".join(_text(child, links) + (child.tail or "") for child in element)
    address = links.get(_attribute(element, "id"), "") if name == "hyperlink" else ""
    after = "\n" if name == "p" else f" ({address})" if address not in inner else ""
    return _SIGNS.get(name, "") + inner + after
