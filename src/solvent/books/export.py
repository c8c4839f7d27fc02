"""The books as Beancount or CSV."""

import csv
import io
from collections.abc import Iterator
from itertools import groupby

from solvent.books import ledger
from solvent.core import money
from solvent.core.text import printable
from solvent.store.venture import Venture

UTF8_MARK = "\ufeff"
"""Without it, Excel takes a CSV file for the local code page and garbles every accent."""
_COLUMNS = ("event", "date", "account", "amount", "currency", "memo", "agent", "model", "shift", "estimated")


def _entries(venture: Venture) -> Iterator[list[ledger.Posting]]:
    return (list(postings) for _, postings in groupby(ledger.all_postings(venture), key=lambda row: row.seq))


def beancount(venture: Venture) -> Iterator[str]:
    """Inside `store.read()`."""
    currency = venture.settings.venture.currency
    title = venture.settings.venture.name + (" (SIMULATED)" if venture.simulated else "")
    yield f'option "title" {_quoted(title)}\noption "operating_currency" "{currency}"\n\n'
    for account, day in ledger.opening_days(venture).items():
        yield f"{day} open {account.title()} {currency}\n"
    for postings in _entries(venture):
        entry = postings[0]
        yield f"\n{entry.day} {'!' if entry.estimated else '*'} {_quoted(entry.memo)}\n"
        yield f"  event: {entry.seq}\n"
        about = {"agent": entry.agent, "model": entry.model, "shift": entry.shift}
        yield from (f"  {name}: {_quoted(str(value))}\n" for name, value in about.items() if value)
        yield from (f"  {row.account.title():<28}{money.exact(row.amount):>16} {currency}\n" for row in postings)


def _quoted(text: str) -> str:
    return '"' + " ".join(printable(text).split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def spreadsheet(venture: Venture) -> Iterator[str]:
    """One line for each posting. Inside `store.read()`."""
    yield UTF8_MARK + ",".join(_COLUMNS) + "\n"
    currency, mark = venture.settings.venture.currency, "SIMULATED " if venture.simulated else ""
    for postings in _entries(venture):
        lines = io.StringIO()
        csv.writer(lines, lineterminator="\n").writerows(
            (
                *(row.seq, row.day, row.account, money.exact(row.amount), currency),
                *(_as_text(mark + row.memo), _as_text(row.agent), _as_text(row.model)),
                *(row.shift, int(row.estimated)),
            )
            for row in postings
        )
        yield lines.getvalue()


def _as_text(text: str) -> str:
    """Quotes whatever a spreadsheet would run as a formula, even one that splits cells on semicolons."""
    parts = " ".join(printable(text).split()).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part for part in parts)
