"""What lets a search pass over most of a long log. Each stretch of it has a Bloom filter of the pieces of its words,
which rules it out at a glance, and a list of the events that have each word, for words that are common but seldom meet.

A chore makes them, so appending an event costs nothing more. A stretch that has none is simply read. A change to how
they are made, or to the wording of events, needs a migration that empties their table, `sieves`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from solvent.core.events import Event
from solvent.owner import feed
from solvent.store.facts import Fact
from solvent.store.log import ERASED, to_event
from solvent.store.venture import Venture

STRETCH = 1000
PAGE = 100
"""Events whose text is in memory at once."""
_ZONE = Fact[str]("sieves_zone", "")
"""The time zone of the dates and times that they hold."""
_CELLS, _BITS, _BLANK = 32_768, 6, b"@"
"""A cell is one character, whose low bits are the filter's, since both databases keep text alike."""
_FIRST_PLACE = 0x100
"""A place in a stretch is one character too, counted from this one."""
_PIECE_SIZES = (2, 3, 4, 5)
_WORD = re.compile(r"[\w@.-]+|[^\w\s!-~]")


def texts(venture: Venture, seqs: Sequence[int]) -> Iterator[tuple[Event, str]]:
    """Each event, the newest first, with all that a search looks at: its row in the feed, and its record, casefolded.

    Briefs are left out. They repeat the rest at every shift, and would bury it.
    """
    body = "SELECT content FROM bodies WHERE bodies.hash = body AND kind <> 'shift.briefed'"
    sql = f"SELECT *, ({body}) AS content FROM events WHERE seq IN ({', '.join('?' * len(seqs))}) ORDER BY seq DESC"
    for row in venture.store.all(sql, *seqs) if seqs else ():
        content = row.pop("content") or ""
        event = to_event(row)
        shown = feed.row_text(venture, event, content or (ERASED if event.body else ""))
        yield event, f"{shown} {event.kind} {row['data']} {content}".casefold()


def _bits(words: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Two bits for each piece. Whatever is part of a word has only pieces of that word."""
    for word in words:
        for size in _PIECE_SIZES:
            for start in range(len(word) - size + 1):
                bits, cell = divmod(crc32(word[start : start + size].encode()), _CELLS)
                yield cell, 1 << bits % _BITS | 1 << bits // _BITS % _BITS


def stretch_of(seq: int) -> int:
    """Its first event."""
    return seq - (seq - 1) % STRETCH


def may_hold(venture: Venture, stretch: int, sought: Sequence[str]) -> list[int] | None:
    """The events of the stretch that may have all of these, which are casefolded. None if any of them may."""
    store, words = venture.store, set(_WORD.findall(" ".join(sought)))
    cells = store.value("SELECT bits FROM sieves WHERE seq = ?", stretch)
    if cells is None or not words or not _in_this_zone(venture):
        return None
    if not all(ord(cells[cell]) & bits == bits for cell, bits in _bits(words)):
        return []
    if (listed := store.value("SELECT places FROM sieves WHERE seq = ?", stretch)) is None:
        return None
    left: set[str] | None = None
    for word in sorted(words, key=len, reverse=True):
        places = set("".join(re.findall(f"{re.escape(word)}[^\t\n]*\t(.*)", listed)))
        if not (left := places if left is None else left & places):
            break
    return sorted(stretch + ord(place) - _FIRST_PLACE for place in left or ())


def _in_this_zone(venture: Venture) -> bool:
    return _ZONE.get(venture) == venture.settings.venture.timezone


def catch_up(venture: Venture) -> None:
    store = venture.store
    if not _in_this_zone(venture):
        with store.write():
            forget(venture)
            _ZONE.put(venture, venture.settings.venture.timezone)
    while (stretch := _next(venture)) < stretch_of(venture.log.head()[0] + 1):
        made = _make(venture, stretch)
        with store.write():
            if _next(venture) == stretch:  # unless an erasure has emptied the table meanwhile
                store.connection.execute("INSERT INTO sieves VALUES (?, ?, ?)", (stretch, *made))


def forget(venture: Venture) -> None:
    """After texts were erased, whose words the filters still hold."""
    venture.store.run("DELETE FROM sieves")


def _next(venture: Venture) -> int:
    last: int | None = venture.store.value("SELECT MAX(seq) FROM sieves")
    return 1 if last is None else last + STRETCH


def _make(venture: Venture, stretch: int) -> tuple[str, str]:
    cells, places = bytearray(_BLANK * _CELLS), defaultdict[str, str](str)
    for start in range(stretch, stretch + STRETCH, PAGE):
        for event, text in texts(venture, range(start, start + PAGE)):
            place = chr(_FIRST_PLACE + event.seq - stretch)
            for word in set(_WORD.findall(text)):
                places[word] += place
    for cell, bits in _bits(places):
        cells[cell] |= bits
    return cells.decode(), "\n".join(f"{word}\t{places[word]}" for word in sorted(places))
