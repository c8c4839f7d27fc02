"""What the owner should know and need not act on is gathered, and sent once a day with the morning brief."""

from solvent.core.text import line
from solvent.gate import alerts, batches, requests
from solvent.gate.events import DigestNoted
from solvent.store.facts import Fact
from solvent.store.venture import Venture

MOST_LISTED = 20
BEFORE_THE_CARD = "\n\nTo decide:\n"
_SENT_THROUGH = Fact[int]("digest_through", 0)


def note(venture: Venture, text: str) -> None:
    venture.log.append(DigestNoted(), body=text)


def send(venture: Venture, brief: str) -> None:
    """One alert with the brief, the notes since the last, and a card that waited for it. Call it in a transaction."""
    notes = venture.log.events(after=_SENT_THROUGH.get(venture), kinds=[DigestNoted])
    lines = [f"- {line(venture.log.body(event.body), 200)}" for event in notes[:MOST_LISTED]]
    if more := len(notes) - len(lines):
        lines.append(f"- And {more} more: see the log.")
    text = "\n\n".join(filter(None, [brief, "\n".join(["For your information:", *lines]) if lines else ""]))
    if not text:
        return
    if notes:
        _SENT_THROUGH.put(venture, notes[-1].seq)
    batches.BRIEFED_AT.put(venture, venture.now())
    waited = [card for card in batches.untold(venture) if card[0].can_wait]
    if waited and len(text) + len(batches.describe(venture, waited[0])) <= batches.LONGEST_CARD:
        batches.tell(venture, waited[0], "morning", text + BEFORE_THE_CARD)
    else:
        alerts.send(venture, "morning", text)
    for card in batches.untold(venture):
        if card in waited:
            batches.tell(venture, card)
    for card in waited:  # later briefs count them, so no reminder follows
        for request in card:
            requests.change(venture, request.id, reminded_at=venture.now())
