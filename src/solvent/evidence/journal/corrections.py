"""Keeps finished days in agreement with the books, which take in money under the day on which it moved."""

import re
from datetime import date

from solvent.books import sales_source
from solvent.core.files import save
from solvent.evidence.journal import files, layout
from solvent.evidence.journal.day import CORRECTED, Money, gather, money_of
from solvent.store.database import Row
from solvent.store.venture import Venture

_SEEN = "journal_checked_through"
_AMOUNT = r"(UNKNOWN|-?[\d,.]+ [A-Z]{3})"
_ROW = re.compile(rf"(?m)^\| (\w+) \| {_AMOUNT} \| {_AMOUNT} \|$")


def due(venture: Venture) -> list[Row]:
    """The finished days from the first that may differ from the books, since each has the totals to date."""
    store = venture.store
    # The `|| ''` keeps SQLite on the few new entries, and off the index of days.
    booked = store.value("SELECT MIN(day || '') FROM entries WHERE seq > ?", store.get(_SEEN, 0))
    unchecked = store.value("SELECT MIN(day) FROM journal_days WHERE checked = 0")
    first = min(filter(None, (booked, unchecked)), default="9999")
    return store.all("SELECT * FROM journal_days WHERE day >= ? ORDER BY day", first)


def make(venture: Venture) -> list[date]:
    """Gives the days rewritten. It waits while sales are UNKNOWN, so that no figure is given up for that."""
    if sales_source.doubt(venture):
        return []
    head = venture.log.head()[0]
    rewritten = [date.fromisoformat(row["day"]) for row in due(venture) if _correct(venture, row)]
    venture.store.put(_SEEN, head)
    return rewritten


def _correct(venture: Venture, row: Row) -> bool:
    store, day = venture.store, date.fromisoformat(row["day"])
    with store.write():
        now = money_of(venture, day)
        was = row["money"] or _on_page(venture, day) or now
        corrections = row["corrections"] or []
        if changes := _changes(was, now):
            venture.log.append(CORRECTED, {"day": day, "changes": changes})
        if was != now:
            corrections.append([venture.today(), changes or "the totals to date, for a change to an earlier day"])
        # Unchecked until the file is saved, so that a crash in between is made good.
        stale = was != now or (not row["checked"] and bool(corrections))
        sql = "UPDATE journal_days SET money = ?, corrections = ?, checked = ?, revised = ? WHERE day = ?"
        store.run(sql, now, corrections, not stale, stale or row["revised"], day)
    if stale:
        _rewrite(venture, day)
        store.run("UPDATE journal_days SET checked = 1 WHERE day = ?", day)
    return stale


def _on_page(venture: Venture, day: date) -> Money:
    """For a day that was written before its figures were kept."""
    text = files.read(venture, day) if files.path_of(venture, day).is_file() else ""
    return {title: shown for title, *shown in _ROW.findall(text)}


def _changes(was: Money, now: Money) -> str:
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
