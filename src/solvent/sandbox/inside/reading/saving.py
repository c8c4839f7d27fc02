"""Writes all of a document's text, or one sheet as CSV, to a file that a script can read."""

import csv
from itertools import islice
from pathlib import Path
from typing import TextIO

from .document import Document, Page, Unreadable

_SHOWN_LINES, _SHOWN_WIDTH = 5, 200


def save(document: Document, page: int, source: Path, target: Path) -> dict[str, object]:
    """`page` chooses the sheet. The target is replaced in one step, so that no script meets half of it."""
    if target.resolve() == source.resolve():
        raise Unreadable("`save` would overwrite it. Give another path.")
    if page > document.pages:
        raise Unreadable(f"It has no page {page}: the last is {document.pages}.")
    chosen, draft = document.page(page - 1), target.parent / f".{target.name}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                what = _text(document, file) if chosen.rows is None else _sheet(chosen, page, file)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Unreadable(f"It could not be saved as {target}: {error.strerror}.") from None
    with target.open(encoding="utf-8") as file:
        start = [line.rstrip("\n")[:_SHOWN_WIDTH] for line in islice(file, _SHOWN_LINES)]
    return {"about": f"Saved in {target}: {what}. Its start follows. {document.about}", "text": "\n".join(start)}


def _sheet(sheet: Page, number: int, file: TextIO) -> str:
    csv.writer(file, lineterminator="\n").writerows(sheet.rows or ())
    return f"page {number} ({sheet.title}) as CSV"


def _text(document: Document, file: TextIO) -> str:
    written, pictures = 0, []
    for number in range(1, document.pages + 1):
        page = document.page(number - 1)
        pictures += [str(number)] * page.only_picture
        for line in page.lines:
            if line or document.verbatim:
                file.write(f"{line}\n")
                written += 1
    if pictures and not written:
        raise Unreadable("It has only pictures, and no text to save. Read it without `save`.")
    missing = f", without the pictures on page {', '.join(pictures[:20])}" if pictures else ""
    return f"{written:,} line{'s' * (written != 1)} of text{missing}"
