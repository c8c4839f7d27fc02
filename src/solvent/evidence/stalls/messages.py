"""Sorts commit messages by whether they report work, bookkeeping or waiting."""

import re
from collections import deque
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from solvent.evidence.stalls.names import is_bookkeeping
from solvent.evidence.stalls.words import speaks_of_waiting, words

_CLAUSES = re.compile(r"[:;,\]—\u2013]|\. | [-+] ")
_MAKING = re.compile(
    r"(?:^\s*| and )(?:re-?)?(?:implement|add(?:s|ed)?\b|fix(?!\()|buil[dt]\b|factor|creat|improv|remov|"
    r"writ|wrote|draft|publish|ship|design|research|analy[sz]|compar|email|pitch|repl(?:y|ied) to|submit|"
    r"sent\b|interview|revis|expand|migrat|optimi[sz]|integrat|replac|wire|handle|translat|generat)\w*(.*)"
)
_TRIVIAL = re.compile(
    r"\b(?:typos?|bump\w*|tweak\w*|unused|lint|whitespace|(?:git)?ignore|minor|lastmod|broken links?|counts?|stale|"
    r"duplicate|timestamps?|wording|reword\w*)\b"
)
_NEGATION = re.compile(r"\b(?:no|not|none|zero|0|cannot|\w+n't|without|un\w{3,}ed|40[1-3]|429)\b(?!\.\d)")
_STANDING_STILL = re.compile(
    r"read(?:y|iness)|completed?|done|finished|final|clean|green|confirm\w*|verif\w+|validat\w+|check(?:ed|list)?|"
    r"audit|review(?:ed)?|qa|smoke|maintenance|housekeeping|cleanup|routine|same|again|another|retr(?:y|ied)|healthy|"
    r"pass(?:ing)?|everything|continues?|monitor\w*|watch|hold|human|owner|maintainer|operator|operational|ok|fine|"
    r"live|works|intact|empty|flat|silent|outstanding|remaining|inbox"
)
_RECORDING = re.compile(
    r"refresh\w*|record\w*|regenerate|sync|save|report|entry|page|public|artifacts?|wrap|documentation|ops|skip|ci"
)
_COUNTING = re.compile(r"sessions?|cycles?|wakes?|iterations?|runs?|ticks?|loops?|\w*day|daily|agent|auto|bot|md|json")


class MessageKind(IntEnum):
    MADE = 0
    """It names something made or done, other than the agent's own records."""
    NEWS = 1
    """It is about something that earlier messages were not."""
    TRIVIAL = 2
    NOTHING = 3
    """A counter, or what an earlier message said."""
    RECORDED = 4
    """It names only the agent's own records."""
    MIXED = 5
    """Waiting, and something new beside it."""
    WAITING = 6
    """Only that the agent waits, or has checked and found all as it was."""


class MessageClassifier:
    def __init__(self) -> None:
        self._earlier: deque[frozenset[bytes]] = deque(maxlen=40)

    def classify(self, subject: str) -> MessageKind:
        clauses = [_read_clause(clause) for clause in _CLAUSES.split(subject.lower())]
        kinds = {kind for kind, _ in clauses}
        topics = [topic for _, topic in clauses if len(topic) >= 2]
        news = any(topic not in self._earlier for topic in topics)
        self._earlier.extend(topics)
        if MessageKind.TRIVIAL in kinds and MessageKind.WAITING not in kinds:
            return MessageKind.TRIVIAL
        if MessageKind.MADE in kinds:
            return MessageKind.MADE
        if MessageKind.WAITING in kinds:
            return MessageKind.MIXED if news else MessageKind.WAITING
        if news:
            return MessageKind.NEWS
        return MessageKind.RECORDED if MessageKind.RECORDED in kinds else MessageKind.NOTHING


@lru_cache(maxsize=1024)
def _read_clause(clause: str) -> tuple[MessageKind, frozenset[bytes]]:
    """Its kind, and the words of its topic. The caller decides whether that topic is new."""
    if _TRIVIAL.search(clause):
        return MessageKind.TRIVIAL, frozenset()
    # Adding a pricing page is work. Adding a final session summary is not.
    if making := _MAKING.search(clause):
        what = list(map(_word_kind, words(making[1])))
        if 2 * what.count("topic") > len(what):
            return MessageKind.MADE, frozenset()
    kinds = {word: _word_kind(word) for word in words(clause)}
    if speaks_of_waiting(clause):
        return MessageKind.WAITING, frozenset()
    topic = frozenset(word for word, kind in kinds.items() if kind == "topic")
    if "still" in kinds.values() or _NEGATION.search(clause):
        return MessageKind.WAITING, topic
    return MessageKind.RECORDED if "record" in kinds.values() and len(topic) < 2 else MessageKind.NOTHING, topic


@lru_cache(maxsize=8192)
def _word_kind(word: bytes) -> Literal["still", "counter", "record", "topic"]:
    text = word.decode(errors="replace")
    if _STANDING_STILL.fullmatch(text):
        return "still"
    if _COUNTING.fullmatch(text):
        return "counter"
    return "record" if is_bookkeeping(text) or _RECORDING.fullmatch(text) else "topic"
