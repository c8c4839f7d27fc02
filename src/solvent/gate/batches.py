"""Waiting requests of one kind share a card, and one alert. Each stays a request of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Self

from solvent.gate import alerts, approvals, requests
from solvent.gate.events import AlertSent
from solvent.gate.requests import Request
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import shifts

LONGEST_CARD = 20_000
"""Characters. A longer one would not fit a chat's messages, or the form that edits it."""
GATHER_FOR = timedelta(minutes=5)
"""How long an alert waits for the rest of what a running shift may ask."""
REMIND_AFTER = timedelta(days=1)
BRIEFED_AT = Fact[datetime | None]("briefed_at", None)
_NEXT_BRIEF_WITHIN = timedelta(hours=26)
_HEADING = 300
"""About what is shown above each stored card."""
Card = list[Request]


def cards(waiting: Iterable[Request]) -> list[Card]:
    """The requests as the owner is shown them, the oldest card first."""
    found: list[Card] = []
    filling: dict[tuple[str, str, str], Card] = {}
    for request in waiting:
        card = filling.get(_kind(request)) if request.batch else None
        if card is None or sum(len(it.card) + _HEADING for it in (*card, request)) > LONGEST_CARD:
            found.append(card := [])
            filling[_kind(request)] = card
        card.append(request)
    return found


def _kind(request: Request) -> tuple[str, str, str]:
    return request.action, request.agent, request.batch


def between(venture: Venture, first: int, last: int) -> Card:
    """The card that began and ended with these, with those that have been decided since."""
    start = requests.get(venture, first)
    later = reversed(requests.after(venture, start.seq)) if start.batch else ()
    return [start, *(it for it in later if it.id <= last and _kind(it) == _kind(start))]


def fingerprint(card: Sequence[Request]) -> str:
    return sha256(" ".join(request.fingerprint for request in card).encode()).hexdigest()[:20]


def title(card: Sequence[Request]) -> str:
    return f"{len(card)} {card[0].batch}"


def how_to_approve(card: Sequence[Request]) -> str:
    return f"approve {','.join(str(it.id) for it in card)}" if card[1:] else requests.how_to_approve(card[0])


@dataclass(frozen=True)
class Texts:
    """The texts of a card's requests, with a first and a last paragraph that all share taken out, to be read once."""

    opening: str
    own: list[str]
    closing: str

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        split = [text.split("\n\n") for text in texts]
        fewest = min(map(len, split)) if split[1:] else 0
        opening, closing = (
            split[0][end] if fewest > needed and len({paragraphs[end] for paragraphs in split}) == 1 else ""
            for end, needed in ((0, 1), (-1, 3))
        )
        return cls(opening, ["\n\n".join(it[bool(opening) : len(it) - bool(closing)]) for it in split], closing)


def describe(venture: Venture, card: Sequence[Request]) -> str:
    if not card[1:]:
        return approvals.describe(venture, card[0])
    described = [approvals.describe(venture, request).partition("\n\n") for request in card]
    texts = Texts.of([text for _, _, text in described])
    parts = [
        (f"{title(card)}, from {card[0].agent}", texts.opening),
        *zip((head for head, _, _ in described), texts.own, strict=True),
        *([("Each ends with:", texts.closing)] if texts.closing else []),
    ]
    # Each text is set off by a margin, so that none can pass for the heading of the next.
    return "\n\n".join(head + "".join(f"\n| {row}" for row in text.splitlines()) for head, text in parts)


def untold(venture: Venture) -> list[Card]:
    """The cards with a request that no alert has shown."""
    return [card for card in cards(requests.pending(venture)) if not all(request.told for request in card)]


def tell(venture: Venture, card: Card, topic: str = "request", before: str = "") -> None:
    """Sends one alert, which begins with `before`."""
    with venture.store.write():
        sent = AlertSent(topic=topic, request=card[0].id, others=[request.id for request in card[1:]])
        venture.log.append(sent, body=before + describe(venture, card))
        for request in card:
            requests.change(venture, request.id, told=1)


def tell_due(venture: Venture) -> None:
    """A card waits for its shift to end. One that nobody is waiting on comes with the morning brief, if one is due."""
    if not untold(venture):
        return
    with venture.store.write():
        now, briefed = venture.now(), BRIEFED_AT.get(venture)
        brief_is_coming = briefed is not None and briefed <= now < briefed + _NEXT_BRIEF_WITHIN
        running = {shift.id for shift in shifts.all_open(venture)}
        for card in untold(venture):
            new = [request for request in card if not request.told]
            growing = new[-1].shift in running and now < new[0].created_at + GATHER_FOR
            if not growing and not (brief_is_coming and all(request.can_wait for request in new)):
                tell(venture, card)


def remind_and_expire(venture: Venture) -> None:
    """Reminds once of each request, in one alert for each card."""
    approvals.expire(venture)

    def is_due(request: Request) -> bool:
        unreminded = request.told and request.reminded_at == request.created_at
        return bool(unreminded) and request.created_at + REMIND_AFTER <= venture.now()

    approved = ([request] for request in requests.in_state(venture, "approved"))
    for card in (*cards(requests.pending(venture)), *approved):
        if any(map(is_due, card)):
            with venture.store.write():
                for request in card:
                    requests.change(venture, request.id, reminded_at=venture.now())
                if card[0].state == "pending":
                    tell(venture, card, "reminder", "Still waiting. ")
                else:
                    alerts.send(venture, "reminder", f"Still waiting. {describe(venture, card)}")
