"""What the owner and the agents have said to each other."""

from dataclasses import dataclass
from datetime import datetime

from solvent.core.events import OWNER, Event
from solvent.gate import news
from solvent.gate.events import AlertSent
from solvent.store.venture import Venture
from solvent.venture import wakes
from solvent.venture.events import OwnerTold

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


def latest(venture: Venture, most: int, before: int) -> list[Line]:
    """Newest first."""
    told = venture.log.events(before=before, kinds=[OwnerTold], last=most)
    said = (venture.log.event(seq) for seq in venture.store.column(int, _SAID, AlertSent.KIND, before, most))
    lines = [*(_told(venture, event) for event in told), *(_said(venture, event) for event in said if event)]
    return sorted(lines, key=lambda line: -line.seq)[:most]


def _told(venture: Venture, event: Event) -> Line:
    to = OwnerTold.of(event).to
    staff = (agent for agent in to if agent in venture.settings.staff)
    unread = [it for it in staff if max(news.seen(venture, it), wakes.timing(venture, it).read_seq) < event.seq]
    return Line(event.seq, event.at, OWNER, venture.log.body(event.body), to, unread)


def _said(venture: Venture, event: Event) -> Line:
    body = venture.log.body(event.body)
    agent, says, text = body.partition(" says: ")
    return Line(event.seq, event.at, agent if says else "An agent", text if says else body, [], [])
