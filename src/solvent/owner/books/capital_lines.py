"""The way from the owner's capital to what is available, in lines that add up."""

from dataclasses import dataclass

from solvent.books import accounts, profit
from solvent.owner import history
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Line:
    label: str
    note: str
    amount: int
    figure: str | None = None
    """The one whose entries explain it."""


def lines(venture: Venture) -> list[Line]:
    """The capital comes first, and what is available last. Other lines of 0 are left out."""
    now = history.detail(venture, None)
    position, balances = now.position, now.balances
    earned = (profit.of(balances).profit or 0) + position.spent
    parts = [
        Line("Earned", "After refunds and fees" if now.sales_known else "When sales were last read", earned, "earned"),
        Line("Spent", "", -position.spent, "spent"),
        Line("Uncleared", "Earned, not yet spendable", -profit.uncleared(balances), "uncleared"),
        Line("Set aside", "For obligations", -balances[accounts.OBLIGATIONS], "obligations"),
        Line("Reserve", "For the closing shift", -position.reserve, "reserve"),
        Line("Held", "For calls under way", -position.held, "held"),
        Line("Withheld", "Above the ceiling", -position.withheld),
        Line("Not classified", "Outside profit", -balances[accounts.UNCLASSIFIED] - balances[accounts.SUSPENSE]),
    ]
    return [
        Line("Released", "", position.capital, "capital"),
        *(part for part in parts if part.amount),
        Line("Available", "", position.available, "available"),
    ]
