"""Finding events. Each call does a bounded amount of work, however long the log."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from solvent.core.events import Event
from solvent.owner import feed, word_filters
from solvent.store.log import to_event
from solvent.store.venture import Venture

PATIENCE_S = 0.025
LONG_PATIENCE_S = 0.5
"""For going on with a search, where no page is waiting to be drawn and each further request would cost more."""
_OF_AN_AGENT, _INDEXED = 10_000, 100_000
"""Events looked through by one query: when each has to be read, and when an index picks them out."""
_NEVER_THE_OWNERS = ("shift.", "handover.", "action.", "alert.", "claim.", "request.", "order.", "slot.")
_Tests = tuple[str, list[Any]]
_LEFT_OUT = {"activity": feed.is_echo, "highlights": feed.is_routine}
_ROUTINE = (
    "backup.",
    "handover.",
    "journal.",
    "action.done",
    "books.cleared",
    "shift.started",
    "shift.ended",
    "alert.sent",
    "books.rent",
    "slot.skipped",
    "claim.made",
    "skill.used",
    "request.opened",
    "request.approved",
    "action.refused",
)


def _starting(*beginnings: str) -> Callable[[str], bool]:
    return lambda kind: kind.startswith(beginnings)


TOPICS: dict[str, Callable[[str], bool]] = {
    "activity": lambda kind: kind == "tool.started" or kind not in feed.DETAIL,
    "highlights": lambda kind: kind not in feed.DETAIL and not kind.startswith(_ROUTINE),
    "money": _starting("books.", "order.", "obligation.", "stripe.", "link.", "purchase."),
    "orders": _starting("order.placed"),
    "requests": _starting("request.", "grant."),
    "shifts": _starting("shift.started", "shift.resumed", "shift.ended", "handover.", "slot."),
    "actions": _starting("action.", "mail.", "site.", "web."),
    "tasks": _starting("task."),
    "evidence": _starting("claim.", "decision.", "funnel.", "journal.", "strategy.", "report."),
    "problems": lambda kind: kind in feed.PROBLEMS,
    "interventions": lambda kind: kind not in feed.DETAIL and not kind.startswith(_NEVER_THE_OWNERS),
    "everything": lambda kind: True,
}
"""Which kinds of event each covers."""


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
    tests, words = _tests(venture, wanted), wanted.text.casefold().split()
    width, left_out = _OF_AN_AGENT if wanted.agent else _INDEXED, _LEFT_OUT.get(wanted.topic)
    events: list[Event] = []
    began = time.monotonic()
    while before > after + 1:
        start = max(word_filters.stretch_of(before - 1) if words else before - width, after + 1)
        seqs, before = _look(venture, tests, words, range(start, before), most - len(events))
        events += (event for event in _events(venture, seqs) if not (left_out and left_out(event)))
        patience_s = LONG_PATIENCE_S if patient and not events else PATIENCE_S
        if len(events) == most or (not after and time.monotonic() - began > patience_s):
            break
    return Found(events, before if before > after + 1 else None)


def _look(venture: Venture, tests: _Tests, words: list[str], span: range, most: int) -> tuple[list[int], int]:
    """The latest events of a span that pass, and how far back it has looked."""
    if words and not word_filters.may_hold(venture, word_filters.stretch_of(span.start), words):
        return [], span.start
    (where, values), (text, limit) = tests, (word_filters.TEXT, word_filters.PAGE) if words else ("''", most)
    # The inner query keeps text from being read for events past the limit.
    chosen = f"SELECT seq FROM events WHERE seq >= ? AND seq < ? AND {where} ORDER BY seq DESC LIMIT ?"
    sql = f"SELECT seq, {text} AS text FROM events WHERE seq IN ({chosen}) ORDER BY seq DESC"
    rows = venture.store.all(sql, span.start, span.stop, *values, limit)
    # Here, since SQLite knows the capitals of ASCII alone.
    seqs = [row["seq"] for row in rows if all(map(row["text"].casefold().__contains__, words))][:most]
    return seqs, seqs[-1] if len(seqs) == most else rows[-1]["seq"] if len(rows) == limit else span.start


def _events(venture: Venture, seqs: list[int]) -> list[Event]:
    sql = f"SELECT * FROM events WHERE seq IN ({', '.join('?' * len(seqs))}) ORDER BY seq DESC"
    return [to_event(row) for row in venture.store.all(sql, *seqs)] if seqs else []


def places(venture: Venture, topic: str, flag: str) -> list[float]:
    """Where its events with that flag set lie along the log, in percent. Neighbours merge, so there are at most 400."""
    (tests, values), last = _tests(venture, Filter(topic)), max(venture.log.head()[0], 1)
    sql = f"SELECT DISTINCT seq * 400 / {last:d} AS place FROM events WHERE {tests} AND data LIKE ?"
    return [row["place"] / 4 for row in venture.store.all(sql, *values, f'%"{flag}":true%')]


def _tests(venture: Venture, wanted: Filter) -> _Tests:
    """All but the text."""
    tests: list[_Tests] = [("1 = 1", [])]
    if wanted.topic != "everything":
        kinds = ["", *filter(TOPICS[wanted.topic], _kinds(venture))]
        tests.append((f"kind IN ({', '.join('?' * len(kinds))})", kinds))
    if wanted.topic == "interventions":
        tests.append(("data LIKE ?", ['%"intervention":true%']))
    if wanted.agent:
        tests.append(("? IN (actor, (SELECT agent FROM shifts WHERE id = shift))", [wanted.agent]))
    return " AND ".join(test for test, _ in tests), [value for _, values in tests for value in values]


def _kinds(venture: Venture) -> list[str]:
    """Every kind in the log, by hopping along its index."""
    sql = (
        "WITH RECURSIVE hops (kind) AS (SELECT MIN(kind) FROM events UNION ALL "
        "SELECT (SELECT MIN(kind) FROM events WHERE kind > hops.kind) FROM hops WHERE kind IS NOT NULL) "
        "SELECT kind FROM hops WHERE kind IS NOT NULL"
    )
    return [row["kind"] for row in venture.store.all(sql)]
