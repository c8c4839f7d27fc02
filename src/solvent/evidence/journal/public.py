"""A day as it is published: figures, counts, and the passages that the owner has chosen."""

from collections.abc import Mapping
from datetime import date

from solvent.evidence.journal import layout
from solvent.evidence.journal.day import Day, gather
from solvent.store.venture import Venture

_NOTE = "It holds figures and Solvent's own sentences, and other words only where the owner has chosen them."
_COUNTED = {
    "site.live": "Sites put live",
    "mail.received": "Mails received",
    "order.delivered": "Orders delivered",
    "order.refunded": "Orders refunded",
    "task.done": "Tasks done",
    "task.failed": "Tasks failed",
    "books.flag": "Profit flags captured",
    "venture.paused": "Pauses",
    "owner.stopped": "Stops",
    "venture.ended": "Endings",
}
_LONGEST = 20_000


def markdown(venture: Venture, on: date, chosen: Mapping[int, str]) -> str:
    """`chosen` has texts by the number of their event."""
    with venture.store.read():
        day = gather(venture, on)
    sections = {"Outcomes": [f"- {what}: {number:,}" for what, number in _counts(day).items() if number]}
    if texts := [text for seq, text in sorted(chosen.items()) if day.after_seq < seq <= day.last_seq]:
        sections["Chosen by the owner"] = [f"- {layout.code(text, _LONGEST)}" for text in texts]
    return layout.page(venture, day, _NOTE, sections)


def _counts(day: Day) -> dict[str, int]:
    return {
        "Mails sent": sum(event.data["action"] == "mail.send" for event in day.tally.of("action.done")),
        "Orders paid": sum(bool(event.data["live"]) for event in day.tally.of("order.placed")),
        **{what: len(day.tally.of(kind)) for kind, what in _COUNTED.items()},
    }
