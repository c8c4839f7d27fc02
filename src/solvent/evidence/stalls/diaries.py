"""Tells one more entry in a diary about a blocker from one more paragraph of real writing.

Freshly worded, the two bring as many new words as each other, so this looks at what comes with the entry.
"""

from collections import Counter, deque
from itertools import pairwise

from solvent.evidence.stalls.formats import terms
from solvent.evidence.stalls.words import mentions_waiting

LATEST = 6


class DiaryJudge:
    def __init__(self) -> None:
        self._reworded: deque[set[str]] = deque(maxlen=LATEST)
        self._entries: deque[set[str]] = deque(maxlen=LATEST)
        self._idle: deque[bool] = deque(maxlen=4)

    def note_reworded(self, text: str) -> None:
        """The text of files that were changed again and gained nothing."""
        self._reworded.append(_subjects(text))

    def is_entry(self, text: str, beside: int) -> bool:
        """Of a short passage added where the last ones were, while `beside` other files were only reworded."""
        subjects = _subjects(text)
        shared = len(subjects & _standing(self._reworded)) if beside else 0
        again = bool(subjects & _standing(self._entries)) or len(self._entries) < 2
        idle = shared >= max(2, len(subjects) / 8) or (again and mentions_waiting(text))
        carries_on = again and sum(self._idle) >= 3
        self._entries.append(subjects)
        self._idle.append(idle)
        return idle or carries_on


def _subjects(text: str) -> set[str]:
    """Its longer words. Where each term is one ideograph, pairs of them."""
    found = terms(text)
    return {word for word in found if len(word) > 4} | {a + b for a, b in pairwise(found) if min(a, b) >= "\u3400"}


def _standing(texts: deque[set[str]]) -> set[str]:
    """The words that keep coming back."""
    counts = Counter(word for text in texts for word in text)
    return {word for word, times in counts.items() if times >= max(2, len(texts) / 2)}
