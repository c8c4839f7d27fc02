"""Keeps finished days in agreement with the books, which take in money under the day on which it moved."""

import re
from dataclasses import replace
from datetime import date

from solvent.books import ledger, sales_source
from solvent.core.files import save
from solvent.evidence.events import JournalCorrected
from solvent.evidence.journal import closed_days, files, layout
from solvent.evidence.journal.closed_days import ClosedDay, Figures
from solvent.evidence.journal.day import gather, money_of
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_CHECKED_THROUGH = Fact[int]("journal_checked_through", 0)
_AMOUNT = r"(UNKNOWN|-?[\d,.]+ [A-Z]{3})"
_ROW = re.compile(rf"(?m)^\| (\w+) \| {_AMOUNT} \| {_AMOUNT} \|$")


def due(venture: Venture) -> list[ClosedDay]:
    """The finished days from the first that may differ from the books, since each has the totals to date."""
    booked = ledger.first_day_posted_to(venture, after=_CHECKED_THROUGH.get(venture))
    first = min(filter(None, (booked, closed_days.first_unchecked(venture))), default=date.max)
    return closed_days.since(venture, first)


def make(venture: Venture) -> list[date]:
    """Gives the days rewritten. It does nothing while sales are UNKNOWN, which must not replace a known figure."""
    if sales_source.why_sales_unknown(venture):
        return []
    head = venture.log.head()[0]
    rewritten = [closed.day for closed in due(venture) if _correct(venture, closed)]
    _CHECKED_THROUGH.put(venture, head)
    return rewritten


def _correct(venture: Venture, closed: ClosedDay) -> bool:
    day, corrections = closed.day, closed.corrections or []
    with venture.store.write():
        now = money_of(venture, day)
        was = closed.money or _on_page(venture, day) or now
        if changes := _changes(was, now):
            venture.log.append(JournalCorrected(day=day, changes=changes))
        if was != now:
            corrections.append([str(venture.today()), changes or "the totals to date, for a change to an earlier day"])
        # Unchecked until the file is saved, so that it is rewritten after a crash in between.
        stale = was != now or (not closed.checked and bool(corrections))
        closed = replace(closed, money=now, corrections=corrections, checked=not stale, revised=stale or closed.revised)
        closed_days.save(venture, closed)
    if stale:
        _rewrite(venture, day)
        closed_days.set_checked(venture, day)
    return stale


def _on_page(venture: Venture, day: date) -> Figures:
    """Reads the figures from the page of a day that was written before they were stored."""
    text = files.read(venture, day) if files.path_of(venture, day).is_file() else ""
    return {title: shown for title, *shown in _ROW.findall(text)}


def _changes(was: Figures, now: Figures) -> str:
    pairs = ((title, was.get(title, ["UNKNOWN"])[0], shown[0]) for title, shown in now.items())
    return "; ".join(f"{title.lower()} from {old} to {new}" for title, old, new in pairs if old != new)


def _rewrite(venture: Venture, day: date) -> None:
    """Only its figures, since the texts that the rest was written from may have been pruned."""
    if not files.path_of(venture, day).is_file():
        return
    with venture.store.read():
        sections = layout.figures(venture, gather(venture, day))
    text = files.read(venture, day)
    for title, lines in sections.items():
        if old := re.search(rf"(?ms)^## {title}$.*?(?=\n\n## |\n\nLog head: )", text):
            text = text[: old.start()] + layout.section(title, lines) + text[old.end() :]
    save(files.path_of(venture, day), text.encode())
