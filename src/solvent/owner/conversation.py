"""What the owner and the agents have said to each other."""

from dataclasses import dataclass
from datetime import datetime

from solvent.core.events import OWNER, Event
from solvent.gate import news, owner_words, requests
from solvent.gate.asking import RequestHelp
from solvent.gate.events import AlertSent
from solvent.gate.owner_words import Words
from solvent.gate.requests import Request
from solvent.store.venture import Venture
from solvent.venture import wakes

_SAID = "SELECT seq FROM events WHERE kind = ? AND seq < ? AND data LIKE '%\"said\"%' ORDER BY seq DESC LIMIT ?"


@dataclass(frozen=True)
class Line:
    seq: int
    at: datetime
    by: str
    text: str
    to: list[str]
    unread_by: list[str]
    """The agents that have yet to be shown it."""
    about: str = ""
    """The request that the owner was answering."""
    question: Request | None = None


def latest(venture: Venture, most: int, before: int) -> list[Line]:
    """Newest first."""
    said = (venture.log.event(seq) for seq in venture.store.column(int, _SAID, AlertSent.KIND, before, most))
    asked = requests.for_action(venture, RequestHelp.name, most, before)
    lines = [
        *(_told(venture, words) for words in owner_words.latest(venture, most, before)),
        *(_said(venture, event) for event in said if event),
        *(Line(it.seq, it.created_at, it.agent, it.proposal, [], [], question=it) for it in asked),
    ]
    return sorted(lines, key=lambda line: -line.seq)[:most]


def _told(venture: Venture, words: Words) -> Line:
    staff = (agent for agent in words.to if agent in venture.settings.staff)
    unread = [it for it in staff if max(news.seen(venture, it), wakes.timing(venture, it).read_seq) < words.seq]
    return Line(words.seq, words.at, OWNER, words.text, words.to, unread, words.about)


def _said(venture: Venture, event: Event) -> Line:
    body = venture.log.body(event.body)
    agent, says, text = body.partition(" says: ")
    return Line(event.seq, event.at, agent if says else "An agent", text if says else body, [], [])
