"""The journal's files. Each ends with the log's head on that day, against which `verify` checks the log."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from solvent.books import clock_gaps
from solvent.core.errors import SolventError
from solvent.core.files import save
from solvent.evidence.journal import closed_days
from solvent.store.facts import Fact
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.evidence.journal.page import Describe

BRIEFED_ON = Fact[date]("briefed_on", date.min)
REVIEWED_ON = Fact[date]("reviewed_on", date.min)
"""The last day of which the owner had a morning brief, and the last that a model reviewed."""
PUBLISHED = Fact[dict[str, date]]("journal_published", {})
"""By remote and branch, the last finished day that was pushed there."""
_HEAD = re.compile(r"^Log head: event (\d{1,18}), hash `([0-9a-f]{64})`\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Head:
    seq: int
    hash: str
    where: str


def folder(venture: Venture) -> Path:
    """Beside the workspace, so that no agent can read or change it."""
    return venture.folder.root / "journal"


def path_of(venture: Venture, day: date) -> Path:
    return folder(venture) / f"{day}.md"


def days(venture: Venture) -> list[date]:
    """The oldest first."""
    return sorted(
        date.fromisoformat(path.stem) for path in folder(venture).glob("2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9].md")
    )


def read(venture: Venture, day: date) -> str:
    if not (path := path_of(venture, day)).is_file():
        raise SolventError(f"There is no journal for {day}.", "`solvent observe` writes the days that are due.")
    return path.read_text(errors="replace")


def first_open(venture: Venture) -> date:
    closed = closed_days.last(venture)
    return closed + timedelta(days=1) if closed else venture.day_of(venture.launched_at or venture.now())


def catch_up(venture: Venture, describe: "Describe", *, with_today: bool) -> list[date]:
    """Writes each day that is over and not yet written, once. Gives the days written."""
    first, today = first_open(venture), venture.today()
    if clock_gaps.unanswered(venture):  # the days may not be over at all
        return []
    unseen = clock_gaps.unconfirmed_days(venture) - {today}
    every = (first + timedelta(days=number) for number in range((today - first).days + with_today))
    due = [day for day in every if day not in unseen]
    for day in due:
        _write(venture, day, describe)
    return due


def _write(venture: Venture, day: date, describe: "Describe") -> None:
    from solvent.evidence.journal.day import gather
    from solvent.evidence.journal.page import Page

    with venture.store.read():
        found = gather(venture, day)
        text = Page(venture, found, describe).markdown()
    folder(venture).mkdir(mode=0o700, exist_ok=True)
    save(path_of(venture, day), text.encode())
    if found.over:
        checked = not found.why_sales_unknown
        closed_days.save(venture, closed_days.ClosedDay(day, found.last_seq, found.head, found.money, checked=checked))


def reopen_days(venture: Venture) -> None:
    """After the clock is set back: days that were closed too early are written, briefed and published again."""
    today = venture.today()
    closed_days.remove_since(venture, today)
    for day in days(venture):
        if day > today:
            path_of(venture, day).unlink()
    yesterday = today - timedelta(days=1)
    for fact in (BRIEFED_ON, REVIEWED_ON):
        if fact.get(venture) > yesterday:
            fact.put(venture, yesterday)
    if published := PUBLISHED.get(venture):
        PUBLISHED.put(venture, {place: min(day, yesterday) for place, day in published.items()})


def heads_in(text: str, where: str) -> list[Head]:
    return [Head(int(seq), digest, where) for seq, digest in _HEAD.findall(text)]


def head_line(head: Head) -> str:
    return f"Log head: event {head.seq}, hash `{head.hash}`"


def faults(venture: Venture) -> Iterator[str]:
    heads = [Head(it.seq, it.hash, f"recorded for {it.day}") for it in closed_days.since(venture) if it.seq]
    for day in days(venture):
        heads += heads_in(read(venture, day), f"in journal/{day}.md")
    return differences(venture, heads)


def differences(venture: Venture, heads: Iterable[Head]) -> Iterator[str]:
    """A sentence for each head that the log no longer has. This catches a chain that was rewritten whole."""
    for head in sorted({(head.seq, head.hash): head for head in heads}.values(), key=lambda head: head.seq):
        found = venture.store.value("SELECT hash FROM events WHERE seq = ?", head.seq)
        if found != head.hash:
            how = "was rewritten at or before" if found else "has been cut short of"
            yield f"The log {how} event {head.seq}: it no longer has the head {head.where}."
