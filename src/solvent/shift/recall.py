"""Searches an agent's memory, for the `recall` tool and for the brief."""

import re
from collections.abc import Callable

from solvent.core.text import line
from solvent.memory.search import Hit
from solvent.store.venture import Venture
from solvent.venture import agent_memory

_RECALLED, _RECALLED_SIZE = 10, 600
_MOST_EMBEDDED = 2000
"""A few seconds of embedding. A large import must not hold a shift up."""


def recall(venture: Venture, agent: str, query: str) -> str:
    hits = distinct(search(venture, agent, query, _RECALLED * 3))[:_RECALLED]
    return "\n".join(format_hit(hit, query, _RECALLED_SIZE) for hit in hits) or "Nothing found."


def search(
    venture: Venture, agent: str, query: str, limit: int, wanted: Callable[[str], bool] | None = None
) -> list[Hit]:
    return agent_memory.memory(venture).search(
        query, limit, agent_memory.searcher(venture, agent), wanted, _MOST_EMBEDDED
    )


def distinct(hits: list[Hit]) -> list[Hit]:
    """The first hit of each text, so that a note that is repeated daily shows once."""
    firsts: dict[str, Hit] = {}
    for hit in hits:
        firsts.setdefault(hit.text, hit)
    return list(firsts.values())


def format_hit(hit: Hit, query: str, size: int) -> str:
    """On one line, so that no note can pass for a part of the brief. A long one is shown from where it matches."""
    text = hit.text.removeprefix("- ")
    if len(text.encode()) > size:
        folded = text.lower()
        words = [word for word in re.findall(r"\w{3,}", query[:500].lower()) if word in folded]
        start = folded.index(min(words, key=lambda word: (folded.count(word), -len(word)))) if words else 0
        text = f"…{text[start - size // 4 :]}" if start > size // 4 else text
    return f"{line(hit.path)}:{hit.line}: {line(text, size)}"
