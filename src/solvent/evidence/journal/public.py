"""A day as it is published: figures, counts, and the passages that the owner has chosen."""

from collections.abc import Mapping
from datetime import date

from solvent.evidence.journal import layout
from solvent.evidence.journal.day import gather, lines
from solvent.store.venture import Venture

_NOTE = "It holds figures and Solvent's own sentences, and other words only where the owner has chosen them."
_LONGEST = 20_000


def markdown(venture: Venture, on: date, chosen: Mapping[int, str]) -> str:
    """`chosen` has texts by the number of their event."""
    with venture.store.read():
        day = gather(venture, on)
    counts = {line.title: sum(map(line.only, day.events(line.on))) for line in lines(venture)}
    sections = {"Outcomes": [f"- {what}: {number:,}" for what, number in counts.items() if number]}
    if texts := [text for seq, text in sorted(chosen.items()) if day.after_seq < seq <= day.last_seq]:
        sections["Chosen by the owner"] = [f"- {layout.code(text, _LONGEST)}" for text in texts]
    return layout.page(venture, day, _NOTE, sections)
