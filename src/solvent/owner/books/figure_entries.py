"""The entries behind a figure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from solvent.books import accounts, ledger
from solvent.store.venture import Venture

MOST_ENTRIES, MOST_DAYS = 40, 20
FIGURES: dict[str, tuple[str, Callable[[str], bool], int]] = {
    "available": ("What is available", lambda name: name == accounts.CASH, 1),
    "spent": ("What was spent", accounts.is_spending, 1),
    "sales": ("Sales", lambda name: name == accounts.SALES, -1),
    "refunds": ("Refunds and disputes", lambda name: name in (accounts.REFUNDS, accounts.DISPUTES), 1),
    "fees": ("Payment fees", lambda name: name == accounts.FEES, 1),
    "profit": ("Profit", lambda name: name.startswith(("income:", "expenses:")), -1),
    "capital": ("Your capital", lambda name: name == accounts.CAPITAL, -1),
    "reserve": ("The reserve", lambda name: name == accounts.RESERVE, 1),
    "tax": ("Tax owed", lambda name: name == accounts.TAX, -1),
    "uncleared": ("Uncleared earnings", lambda name: name in accounts.UNCLEARED, 1),
}
"""For each figure: its title, the accounts that it adds up, and their sign."""


@dataclass(frozen=True)
class Trace:
    """Days and entries are the newest first."""

    total: int
    days: list[tuple[date, int]]
    """What each day added."""
    entries: list[ledger.Posting]
    more: bool


def trace(venture: Venture, figure: str, agent: str, model: str, day: date, before: int) -> Trace:
    """The entries from `day` back, and on that day only those before the event `before`."""
    _, includes, sign = FIGURES[figure]
    entries: list[ledger.Posting] = []
    with venture.store.read():
        chosen = ledger.Selection(list(filter(includes, ledger.balances(venture))), agent, model)
        days = [(one, sign * amount) for one, amount in reversed(ledger.by_day(venture, chosen).items())]
        left = [one for one, _ in days if one <= day]
        for one in left[:MOST_DAYS]:
            if len(entries) <= MOST_ENTRIES:
                found = ledger.latest_of_day(venture, chosen, one, before if one == day else None, MOST_ENTRIES + 1)
                entries += (replace(posting, amount=sign * posting.amount) for posting in found)
    more = len(entries) > MOST_ENTRIES or len(left) > MOST_DAYS
    return Trace(sum(amount for _, amount in days), days, entries[:MOST_ENTRIES], more)
