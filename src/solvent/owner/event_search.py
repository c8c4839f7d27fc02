"""Finding events. Each call does a bounded amount of work, however long the log."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from solvent.books.events import OrderPlaced
from solvent.core.events import Event, Payload
from solvent.gate.events import GrantEvent, RequestEvent
from solvent.models.events import ToolStarted
from solvent.owner import feed, word_filters
from solvent.store.log import to_event
from solvent.store.venture import Venture
from solvent.venture import shifts

PATIENCE_S = 0.025
LONG_PATIENCE_S = 0.5
"""For going on with a search, where no page is waiting to be drawn and each further request would cost more."""
_OF_AN_AGENT, _INDEXED = 10_000, 100_000
"""Events looked through by one query: when each has to be read, and when an index picks them out."""
_Tests = tuple[str, list[str]]
"""A condition in SQL, and its parameters."""

TOPICS: dict[str, Callable[[type[Payload]], bool]] = {
    "activity": lambda kind: kind is ToolStarted or kind.LEVEL != "detail",
    "highlights": lambda kind: kind.LEVEL == "highlight",
    "money": lambda kind: kind.TOPIC == "money",
    "orders": lambda kind: kind is OrderPlaced,
    "requests": lambda kind: issubclass(kind, RequestEvent | GrantEvent),
    "shifts": lambda kind: kind.TOPIC == "shifts" and kind.LEVEL != "detail",
    "actions": lambda kind: kind.TOPIC in ("actions", "mail"),
    "tasks": lambda kind: kind.TOPIC == "tasks",
    "evidence": lambda kind: kind.TOPIC == "evidence",
    "problems": lambda kind: kind.PROBLEM,
    "interventions": lambda kind: kind.LEVEL == "highlight",
    "everything": lambda kind: True,
}
"""Which kinds of event each filter covers."""


@dataclass(frozen=True)
class Filter:
    topic: str = "activity"
    agent: str = ""
    """What it did, and what happened in its shifts."""
    text: str = ""


@dataclass(frozen=True)
class Found:
    events: list[Event]
    """The newest first."""
    before: int | None
    """Where to go on from, or None when there is nothing further back."""


def find(
    venture: Venture,
    wanted: Filter,
    *,
    after: int = 0,
    before: int | None = None,
    most: int = 40,
    patient: bool = False,
) -> Found:
    """The latest between two events. With no `after`, it may give up early: with what it has, and where it got to."""
    end = venture.log.head()[0] + 1
    before = end if before is None else min(before, end)
    tests, width = _tests(venture, wanted.topic), _OF_AN_AGENT if wanted.agent else _INDEXED
    events: list[Event] = []
    began = time.monotonic()
    while before > after + 1:
        start = max(word_filters.stretch_of(before - 1) if wanted.text.strip() else before - width, after + 1)
        seqs, before = _look(venture, tests, wanted, range(start, before), most - len(events))
        events += _worth_showing(venture, wanted.topic, _events(venture, seqs))
        patience_s = LONG_PATIENCE_S if patient and not events else PATIENCE_S
        if len(events) == most or (not after and time.monotonic() - began > patience_s):
            break
    return Found(events, before if before > after + 1 else None)


def _look(venture: Venture, tests: _Tests, wanted: Filter, span: range, most: int) -> tuple[list[int], int]:
    """The latest events of a span that pass, and how far back it has looked."""
    words = wanted.text.casefold().split()
    if words and not word_filters.may_hold(venture, word_filters.stretch_of(span.start), words):
        return [], span.start
    where, values = _of_agent(venture, tests, wanted.agent, span) if wanted.agent else tests
    text, limit = (word_filters.TEXT, word_filters.PAGE) if words else ("''", most)
    # The inner query keeps text from being read for events past the limit.
    chosen = f"SELECT seq FROM events WHERE seq >= ? AND seq < ? AND {where} ORDER BY seq DESC LIMIT ?"
    sql = f"SELECT seq, {text} AS text FROM events WHERE seq IN ({chosen}) ORDER BY seq DESC"
    texts = venture.store.pairs(int, str, sql, span.start, span.stop, *values, limit)
    # Matched here, since SQLite knows the capitals of ASCII alone.
    seqs = [seq for seq, text in texts.items() if all(map(text.casefold().__contains__, words))][:most]
    return seqs, seqs[-1] if len(seqs) == most else min(texts) if len(texts) == limit else span.start


def _worth_showing(venture: Venture, topic: str, events: list[Event]) -> list[Event]:
    """Some filters depend on more than an event's kind."""
    if topic == "highlights":
        return [event for event in events if feed.is_highlight(venture, event)]
    return feed.without_echoes(venture, events) if topic == "activity" else events


def _events(venture: Venture, seqs: list[int]) -> list[Event]:
    sql = f"SELECT * FROM events WHERE seq IN ({', '.join('?' * len(seqs))}) ORDER BY seq DESC"
    return [to_event(row) for row in venture.store.all(sql, *seqs)] if seqs else []


def places(venture: Venture, topic: str, flag: str) -> list[float]:
    """Where its events with that flag set lie along the log, in percent. Neighbours merge, so there are at most 400."""
    (tests, values), last = _tests(venture, topic), max(venture.log.head()[0], 1)
    sql = f"SELECT DISTINCT seq * 400 / {last:d} AS place FROM events WHERE {tests} AND data LIKE ?"
    return [place / 4 for place in venture.store.column(int, sql, *values, f'%"{flag}":true%')]


def _tests(venture: Venture, topic: str) -> _Tests:
    if topic == "everything":
        return "1 = 1", []
    kinds = ["", *(kind for kind in venture.log.kinds() if TOPICS[topic](venture.declaration(kind)))]
    test = f"kind IN ({', '.join('?' * len(kinds))})"
    return (f"{test} AND data LIKE ?", [*kinds, '%"intervention":true%']) if topic == "interventions" else (test, kinds)


def _of_agent(venture: Venture, tests: _Tests, agent: str, span: range) -> _Tests:
    """Narrows the tests to what the agent did in a span of the log, and what happened in its shifts."""
    sql = "SELECT DISTINCT shift FROM events WHERE seq >= ? AND seq < ?"
    seen = list(filter(None, venture.store.column(int, sql, span.start, span.stop))) or [0]
    own = ", ".join(map(str, [0, *shifts.ids_of(venture, agent, min(seen), max(seen))]))
    return f"{tests[0]} AND (actor = ? OR shift IN ({own}))", [*tests[1], agent]
