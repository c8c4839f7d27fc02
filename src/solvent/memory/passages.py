"""Markdown cut into what a search returns: paragraphs, list items, table rows and blocks of code."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise, zip_longest
from textwrap import wrap

from solvent.memory import skills

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])\s+")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_WORD = re.compile(r"[^\W_]")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d\S* +")
_RULE = re.compile(r"[ |:]*-[ |:-]*")
_UNDERLINE = re.compile(r"={3,}|-{4,}")
_COLUMNS = 7
"""The level of a table's first row, which is a heading to the other rows."""
_PARENT = 8
"""The level of a list item with others nested in it. It is their heading, and a note too."""
_PIECE = re.compile(r".{1,8000}(?:\s+|\Z)|.{8000}", re.DOTALL)
"""One line can be a whole file, and no hit should be."""
_LONG_CHARACTERS = 2_000
_RUN_CHARACTERS = 400
_HEADING_CHARACTERS = 200
_MESSAGE_CHARACTERS, _MESSAGE_PIECE = 20_000, 450

Block = tuple[int, int, str]
"""Its first line, its level if it is a heading (or 0), and its text."""


@dataclass(frozen=True, slots=True)
class Passage:
    line: int
    text: str
    gist: str
    """What is embedded: the text under its heading, since "It costs $9" says little alone."""
    title: str
    """Set on the first passage of a section: the file's name, its date in words, and the headings above."""


def split(path: str, data: bytes) -> list[Passage]:
    if skills.PATH.fullmatch(path):
        skill = skills.parse(path, data)
        text = f"Skill {skill.name}: {skill.description}"
        return [] if skill.problem else [Passage(1, text, text, "skill")]
    return list(_passages(_label(path), data.decode("utf-8-sig", "replace").replace("\0", "")))


def split_message(head: str, text: str) -> list[Passage]:
    """A message is not Markdown, and each piece of it says whose it is."""
    pieces = wrap(" ".join(text[:_MESSAGE_CHARACTERS].replace("\0", "").split()), _MESSAGE_PIECE) or [""]
    return [
        Passage(place, f"{head}: {piece}", piece or head, head if place == 1 else "")
        for place, piece in enumerate(pieces, 1)
    ]


def _label(path: str) -> str:
    name = path.removeprefix("memory/").removesuffix(".md")
    if found := _DAY.search(path):
        with suppress(ValueError):
            day = date.fromisoformat(found[0])
            return f"{name} {day.day} {day:%B}"
    return name


def _passages(label: str, text: str) -> Iterator[Passage]:
    headings: dict[int, str] = {}
    title = f"{label} "
    blocks = list(_blocks(text))
    for (line, level, block), following in zip(blocks, [*blocks[1:], (0, 1, "")], strict=False):
        if (_COLUMNS in headings and "|" not in block) or (_PARENT in headings and not block[0].isspace()):
            headings.popitem()
            title = " ".join([label, *headings.values()])
        # The top heading of a day's notes only repeats the day.
        topics = [above for above in headings if above != _COLUMNS and (above > 1 or not _DAY.search(label))]
        topic = "".join(f"{headings[above]}: " for above in topics[-1:] if not level or level == _PARENT)
        if level:
            headings = {above: words for above, words in headings.items() if above < min(level, _COLUMNS)}
            headings[level] = (_unmarked(block) if level == _PARENT else block)[:_HEADING_CHARACTERS]
            title = " ".join([label, *headings.values()])
            # A heading with nothing under it is itself the note.
            if level != _PARENT and not 0 < following[1] <= level:
                continue
        for piece in filter(None, map(str.strip, _PIECE.findall(block))):
            columns = headings.get(_COLUMNS, "") if not level else ""
            yield Passage(line, piece, topic + (_named(piece, columns) if columns else _unmarked(piece)), title)
            title = ""


def _named(row: str, columns: str) -> str:
    """Each cell under its column's name."""
    cells = zip_longest(columns.strip("|").split("|"), row.strip("|").split("|"), fillvalue="")
    return ", ".join(f"{name.strip()} {cell.strip()}" for name, cell in cells)


def _unmarked(block: str) -> str:
    """Without a list's marker or a log's time, which mean nothing to the model."""
    marker = _ITEM.match(block) or _TIME.match(block)
    return block[marker.end() if marker else 0 :]


def _blocks(text: str) -> Iterator[Block]:
    lines: list[str] = []
    start, size, fence, in_table = 0, 0, "", False
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), None], 1):
        if line and not fence and len(lines) == 1 and (level := _underlined(lines[0], line.strip())):
            yield start, level, lines[0].strip()
            lines, size, in_table = [], 0, level == _COLUMNS
            continue
        heading = _HEADING.match(line) if line and not fence else None
        if lines and (line is None or heading or size > _LONG_CHARACTERS or (not fence and _breaks(line, in_table))):
            yield from _ended(start, lines, line or "", fenced=bool(fence))
            lines, size = [], 0
        in_table = in_table and "|" in (line or "")
        if heading:
            yield number, len(heading[1]), heading[2].rstrip("# \t") or "#"
        elif line is not None and (lines or line.strip()):
            start = start if lines else number
            lines.append(line.rstrip())
            size += len(line)
            if mark := _FENCE.match(line):
                fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence


def _underlined(above: str, line: str) -> int:
    """The level that this line gives to the one above it. Three dashes, or any under a sentence, only divide notes."""
    if _ITEM.match(above) or not _WORD.search(above):
        return 0
    if "|" in above and "|" in line and _RULE.fullmatch(line):
        return _COLUMNS
    return 0 if above.endswith(".") or not _UNDERLINE.fullmatch(line) else 1 if line[0] == "=" else 2


def _breaks(line: str, in_table: bool) -> bool:
    return in_table or not line.strip() or line.startswith("|") or bool(_ITEM.match(line) or _FENCE.match(line))


def _ended(start: int, lines: list[str], following: str, *, fenced: bool) -> Iterator[Block]:
    """A long run of lines that are not wrapped prose, such as a log or notes added with `echo >>`, is a note a line."""
    block, item = "\n".join(lines).rstrip(), _ITEM.match(lines[0])
    if len(block) > _RUN_CHARACTERS and not (item or fenced or _FENCE.match(lines[0]) or _is_wrapped(lines)):
        yield from ((number, 0, line) for number, line in enumerate(lines, start) if _WORD.search(line))
    elif _WORD.search(block):
        has_children = item and not block[0].isspace() and following[:1].isspace() and _ITEM.match(following)
        yield start, _PARENT if has_children else 0, block


def _is_wrapped(lines: list[str]) -> bool:
    """Whether a sentence runs on from one line to the next."""
    return any(
        below.lstrip(" >")[:1].islower() and not above.endswith((".", "!", "?")) for above, below in pairwise(lines)
    )
