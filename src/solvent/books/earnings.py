"""Earnings become spendable once they have cleared, are past the refund window and exceed obligations."""

from collections import Counter
from datetime import timedelta

from solvent.books import accounts, clock_gaps, funds, ledger, movements, obligations, sales_source
from solvent.books.events import Cleared
from solvent.books.ledger import Entry
from solvent.store.venture import Venture


def waiting(venture: Venture) -> int:
    """What is left, after fees, tax and refunds, of the sales that are pending or within the refund window."""
    since = clock_gaps.ago(venture, timedelta(days=venture.settings.books.refund_days))
    left = Counter[str]()
    for movement in movements.of_recent_sales(venture, since):
        left[movement.payment or movement.key] += movement.net - movement.owed
    return sum(max(amount, 0) for amount in left.values())


def reinvested(venture: Venture) -> int:
    """Cleared earnings that have been added to the budget. Negative when refunds and fees have taken from it."""
    balances = ledger.balances(venture)
    return -balances[accounts.CLEARED] - balances[accounts.OBLIGATIONS] - obligations.paid_from_reserve(venture)


def clear(venture: Venture) -> None:
    """Brings the budget and the obligations' reserve into line with earnings, upwards or downwards."""
    with venture.store.write():
        balances = ledger.balances(venture)
        earned = balances[accounts.PAYMENT_SERVICE] + balances[accounts.BANK] + balances[accounts.TAX]
        so_far = -balances[accounts.CLEARED]
        if not (earned or so_far):
            return
        # A refund that cannot be tied to its sale comes out of recent sales before it touches the owner's capital.
        change = max(earned - waiting(venture), min(earned, 0)) - so_far
        if sales_source.why_sales_unknown(venture):
            change = min(change, 0)
        spare = min(reinvested(venture), funds.position(venture).available)
        reserve, owed = balances[accounts.OBLIGATIONS], sum(item.amount for item in obligations.coming(venture))
        set_aside = max(min(owed, reserve + change + spare), 0) - reserve
        if change or set_aside:
            postings = {accounts.CLEARED: -change, accounts.OBLIGATIONS: set_aside, accounts.CASH: change - set_aside}
            memo = "Earnings cleared" if change > 0 else "Earnings taken back" if change else "Obligations' reserve"
            ledger.post(venture, Cleared(amount=change, set_aside=set_aside), Entry(memo, postings))
