"""A day as it is published: figures, counts, and shared text."""

from collections.abc import Mapping
from datetime import date

from solvent.evidence.journal import layout
from solvent.evidence.journal.day import gather, lines
from solvent.store.venture import Venture

Shared = Mapping[str, Mapping[int, str]]
"""By heading, texts by the number of their event."""
_NOTE = "It holds figures and Solvent's own sentences. Other words were chosen by the owner, or checked for names."
_LONGEST = 20_000


def markdown(venture: Venture, on: date, shared: Shared) -> str:
    with venture.store.read():
        day = gather(venture, on)
    counts = {line.title: sum(map(line.only, day.events(line.on))) for line in lines(venture)}
    sections = {"Outcomes": [f"- {what}: {number:,}" for what, number in counts.items() if number]}
    for heading, passages in shared.items():
        if texts := [text for seq, text in sorted(passages.items()) if day.after_seq < seq <= day.last_seq]:
            sections[heading] = [f"- {layout.code(text, _LONGEST)}" for text in texts]
    return layout.page(venture, day, _NOTE, sections)
