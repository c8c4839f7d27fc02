"""What lets a search pass over most of a long log: for each stretch of it, a Bloom filter of the pieces of its words.

A chore makes them, so appending an event costs nothing more. A stretch that has none is simply read. A change to how
they are made needs a migration that empties their table, `sieves`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from solvent.store.venture import Venture

STRETCH = 1000
PAGE = 100
"""Events whose text is in memory at once."""
_BODY = "SELECT content FROM bodies WHERE bodies.hash = body AND kind <> 'shift.briefed'"
TEXT = f"kind || ' ' || data || ' ' || COALESCE(({_BODY}), '')"
"""All that a search looks at in an event. Briefs repeat the rest at every shift, and would bury it."""
_CELLS, _BITS, _BLANK = 32_768, 6, b"@"
"""A cell is one character, whose low bits are the filter's, since both databases keep text alike."""
_PIECE_SIZES = (2, 3, 4, 5)
_WORD = re.compile(r"[\w@.-]{2,}")


def _places(words: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Two bits for each piece. Whatever is part of a word has only pieces of that word."""
    for word in words:
        for size in _PIECE_SIZES:
            for start in range(len(word) - size + 1):
                bits, cell = divmod(crc32(word[start : start + size].encode()), _CELLS)
                yield cell, 1 << bits % _BITS | 1 << bits // _BITS % _BITS


def stretch_of(seq: int) -> int:
    """Its first event."""
    return seq - (seq - 1) % STRETCH


def may_hold(venture: Venture, stretch: int, sought: Sequence[str]) -> bool:
    """False only if one of these, which are casefolded, is nowhere in the stretch."""
    cells = venture.store.value("SELECT bits FROM sieves WHERE seq = ?", stretch)
    places = _places(_WORD.findall(" ".join(sought)))
    return cells is None or all(ord(cells[cell]) & bits == bits for cell, bits in places)


def catch_up(venture: Venture) -> None:
    store = venture.store
    while (stretch := _next(venture)) < stretch_of(venture.log.head()[0] + 1):
        cells = _make(venture, stretch)
        with store.write():
            if _next(venture) == stretch:  # unless an erasure has emptied the table meanwhile
                store.connection.execute("INSERT INTO sieves VALUES (?, ?)", (stretch, cells))


def forget(venture: Venture) -> None:
    """After texts were erased, whose words the filters still hold."""
    venture.store.run("DELETE FROM sieves")


def _next(venture: Venture) -> int:
    last: int | None = venture.store.value("SELECT MAX(seq) FROM sieves")
    return 1 if last is None else last + STRETCH


def _make(venture: Venture, stretch: int) -> str:
    cells, seen = bytearray(_BLANK * _CELLS), set[str]()
    for start in range(stretch, stretch + STRETCH, PAGE):
        sql = f"SELECT {TEXT} FROM events WHERE seq >= ? AND seq < ?"
        for text in venture.store.column(str, sql, start, start + PAGE):
            new = set(_WORD.findall(text.casefold())) - seen
            seen |= new
            for cell, bits in _places(new):
                cells[cell] |= bits
    return cells.decode()
