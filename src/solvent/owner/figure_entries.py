"""The entries behind a figure."""

from dataclasses import dataclass
from datetime import date

from solvent.store.venture import Venture

MOST_ENTRIES, MOST_DAYS = 40, 20
FIGURES = {
    "available": ("What is available", "account = 'assets:cash'", 1),
    "spent": ("What was spent", "account LIKE 'expenses:%' AND account <> 'expenses:fees'", 1),
    "sales": ("Sales", "account = 'income:sales'", -1),
    "refunds": ("Refunds and disputes", "account IN ('income:refunds', 'income:disputes')", 1),
    "fees": ("Payment fees", "account = 'expenses:fees'", 1),
    "profit": ("Profit", "(account LIKE 'income:%' OR account LIKE 'expenses:%')", -1),
    "capital": ("Your capital", "account = 'equity:capital'", -1),
    "reserve": ("The reserve", "account = 'assets:reserve'", 1),
    "uncleared": ("Uncleared earnings", "account LIKE 'assets:earnings:%'", 1),
}
"""For each figure: its title, the accounts that it adds up, and their sign."""


@dataclass(frozen=True)
class Posted:
    seq: int
    day: str
    memo: str
    agent: str
    model: str
    estimated: int
    amount: int


@dataclass(frozen=True)
class Trace:
    """Days and entries are the newest first."""

    total: int
    days: list[tuple[str, int]]
    """What each day added."""
    entries: list[Posted]
    more: bool


def trace(venture: Venture, figure: str, agent: str, model: str, day: date, before: int) -> Trace:
    """The entries from `day` back, and on that day only those before the event `before`."""
    _, accounts, sign = FIGURES[figure]
    narrowed = {column: value for column, value in (("agent", agent), ("model", model)) if value}
    where, columns = " AND ".join([accounts, *(f"{name} = ?" for name in narrowed)]), "seq, day, memo, agent, model"
    by_day = f"SELECT day, SUM(amount) AS amount FROM totals WHERE {where} GROUP BY day ORDER BY day DESC"
    # The totals say which days to look in, and the `+ 0` keeps SQLite on the index of days.
    of_day = (
        f"SELECT {columns}, estimated, SUM(amount) AS amount FROM entries JOIN postings USING (seq) "
        f"WHERE day = ? AND (day < ? OR seq + 0 < ?) AND {where} "
        f"GROUP BY {columns}, estimated ORDER BY seq DESC LIMIT ?"
    )
    entries: list[Posted] = []
    with venture.store.read():
        days = [(row["day"], sign * int(row["amount"])) for row in venture.store.all(by_day, *narrowed.values())]
        left = [one for one, _ in days if one <= day.isoformat()]
        for one in left[:MOST_DAYS]:
            if len(entries) <= MOST_ENTRIES:
                rows = venture.store.all(of_day, one, day, before, *narrowed.values(), MOST_ENTRIES + 1)
                entries += (Posted(**{**row, "amount": sign * int(row["amount"])}) for row in rows)
    more = len(entries) > MOST_ENTRIES or len(left) > MOST_DAYS
    return Trace(sum(amount for _, amount in days), days, entries[:MOST_ENTRIES], more)
