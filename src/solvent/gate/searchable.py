"""Puts the owner's words into the search of memory."""

from collections.abc import Iterator
from functools import partial

from solvent.gate import owner_words
from solvent.memory.search import OWNER_WORDS, Record, Text
from solvent.store.venture import Venture
from solvent.venture.agent_memory import Searchable


def _records(venture: Venture) -> Iterator[Record]:
    return (Record(f"{OWNER_WORDS}{seq}", partial(_text, venture, seq)) for seq in owner_words.numbers(venture))


def _text(venture: Venture, seq: int) -> Text | None:
    if not (words := owner_words.find(venture, seq)):
        return None
    return Text(f"{venture.day_of(words.at)} {words.about}".strip(), words.text, words.agent)


FEATURE = (Searchable(_records),)
