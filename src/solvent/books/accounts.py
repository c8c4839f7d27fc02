"""The chart of accounts. Assets and expenses are positive; capital, liabilities and income are negative."""

from collections.abc import Mapping

CASH = "assets:cash"
"""What agents can spend, before holds."""
RESERVE = "assets:reserve"
OBLIGATIONS = "assets:obligations"
"""Cleared earnings, kept back for dated obligations."""
CAPITAL = "equity:capital"

# Together these four are the earnings that cannot be spent yet.
PAYMENT_SERVICE = "assets:earnings:stripe"
BANK = "assets:earnings:bank"
CLEARED = "assets:earnings:cleared"
"""Negative: the part of the first two that has been released to cash and obligations."""
TAX = "liabilities:tax"
"""Negative: the part of the first two that was collected as tax, and is owed."""
UNCLEARED = (PAYMENT_SERVICE, BANK, CLEARED, TAX)

UNCLASSIFIED = "assets:unclassified"
SUSPENSE = "equity:suspense"
"""The other side of unclassified money, which is neither profit nor spendable."""

SALES = "income:sales"
REFUNDS = "income:refunds"
DISPUTES = "income:disputes"

MODELS = "expenses:models"
SERVICES = "expenses:services"
RENT = "expenses:rent"
PURCHASES = "expenses:purchases"
FEES = "expenses:fees"
UNRECORDED = "expenses:unrecorded"
"""What was spent between a backup and its restore."""

METERED = (MODELS, SERVICES)
"""What agents spend by themselves, and so what the daily and shift limits count."""


def is_spending(account: str) -> bool:
    """Every expense but the payment fees, which come out of sales. A plugin's action may name an account of its own."""
    return account.startswith("expenses:") and account != FEES


def spent(amounts: Mapping[str, int]) -> int:
    """Given the sums of the accounts over any period."""
    return sum(amount for account, amount in amounts.items() if is_spending(account))
