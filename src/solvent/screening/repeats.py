"""Near-duplicates of what was already sent. A text is remembered by a sample of hashes, not by its words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import nsmallest
from itertools import pairwise
from unicodedata import normalize
from zlib import crc32

from solvent.store.venture import Venture

ALIKE = 0.6
"""The share of words and word pairs that two texts have in common, from which they are the same text."""
_SHORTEST_POST = 15
_SAMPLE = 128
_PAIR_KEYS, _RUN_KEYS, _RUN = 10, 4, 8
_NEWEST_FOR_A_KEY = 16
"""A common pair such as "of the" is a key of many texts. This bounds the work however much was sent."""
UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
"""A character of a script that has no spaces, which counts as a word."""
_WORD = rf"{UNSPACED}|[^\W_]+"


@dataclass(frozen=True)
class Signature:
    sample: list[int]
    """The smallest hashes of its words and pairs: all of them for a short text, and a fair sample of a long one."""
    keys: list[int]
    """The smallest hashes of its pairs, which survive rewording, and of its longer runs, which few other texts have."""


@dataclass(frozen=True)
class Sent:
    action: int
    at: datetime
    sample: list[int]


def is_post(text: str) -> bool:
    """False for a few words, which are a login, a vote or a call to an API: those are expected to repeat."""
    return len(text.split()) >= _SHORTEST_POST


def _hashes(parts: Iterable[str]) -> set[int]:
    return {crc32(part.encode()) * 2654435761 % 2**32 for part in parts}


def signature(text: str) -> Signature:
    words = re.findall(_WORD, normalize("NFKC", text).casefold()) or text.encode(errors="replace").decode().split()
    singles, pairs = _hashes(set(words)), _hashes(map(" ".join, pairwise(words)))
    runs = _hashes(" ".join(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1))
    keys = {*nsmallest(_PAIR_KEYS, pairs or singles), *nsmallest(_RUN_KEYS, runs)}
    return Signature(nsmallest(_SAMPLE, singles | pairs), sorted(keys))


def alike(one: list[int], other: list[int]) -> bool:
    """Whether two signatures' samples are of nearly the same text."""
    shared = set(one).intersection(other)
    either = sorted({*one, *other})[:_SAMPLE]
    return bool(either) and len(shared.intersection(either)) >= ALIKE * len(either)


def remember(venture: Venture, channel: str | None, text: str, action_id: int) -> None:
    """Call it once the text is sent. A channel is whatever should not get the same text twice, such as a host."""
    mark, store = signature(text), venture.store
    with store.write():
        text_id = store.next_id("sent_texts")
        store.insert("sent_texts", id=text_id, action=action_id, at=venture.now(), sample=mark.sample)
        if channel:
            rows = [(channel, key, text_id) for key in mark.keys]
            store.run_many("INSERT INTO sent_text_keys VALUES (?, ?, ?)", rows)


def on_channel(venture: Venture, channel: str, text: str) -> Sent | None:
    """An earlier text there that this one repeats."""
    mark = signature(text)
    sql = (
        "SELECT sent_texts.* FROM sent_text_keys JOIN sent_texts ON sent_texts.id = text_id "
        f"WHERE channel = ? AND key = ? ORDER BY text_id DESC LIMIT {_NEWEST_FOR_A_KEY}"
    )
    candidates = (sent for key in mark.keys for sent in venture.store.rows(Sent, sql, channel, key))
    return next((sent for sent in candidates if alike(mark.sample, sent.sample)), None)


def among(venture: Venture, action_ids: Iterable[int], text: str) -> Iterator[Sent]:
    """What these actions sent that this text repeats."""
    sample, sql = signature(text).sample, "SELECT * FROM sent_texts WHERE action = ?"
    return (sent for it in action_ids for sent in venture.store.rows(Sent, sql, it) if alike(sample, sent.sample))
