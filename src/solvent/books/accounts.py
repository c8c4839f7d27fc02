"""The chart of accounts. Assets and expenses are positive; capital and income are negative."""

CASH = "assets:cash"
"""What agents can spend, before holds."""
RESERVE = "assets:reserve"
OBLIGATIONS = "assets:obligations"
"""Cleared earnings, kept back for dated obligations."""
CAPITAL = "equity:capital"

# Together these three are the earnings that cannot be spent yet.
STRIPE = "assets:earnings:stripe"
BANK = "assets:earnings:bank"
CLEARED = "assets:earnings:cleared"
"""Negative: what has gone on from the other two to cash and obligations, wherever the money itself lies."""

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
