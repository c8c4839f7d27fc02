"""Profit, from the books alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from solvent.books import accounts, ledger, sales_source
from solvent.core import money
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Profit:
    """Sales and profit are None when they are UNKNOWN."""

    gross_sales: int | None
    refunds: int | None
    """Disputes included."""
    fees: int | None
    expenses: int
    profit: int | None


def of(amounts: Mapping[str, int], *, known: bool = True) -> Profit:
    """From the sums of the accounts over any period."""
    sales, fees = -amounts.get(accounts.SALES, 0), amounts.get(accounts.FEES, 0)
    refunds = amounts.get(accounts.REFUNDS, 0) + amounts.get(accounts.DISPUTES, 0)
    expenses = sum(amount for name, amount in amounts.items() if name.startswith("expenses:")) - fees
    if not known:
        return Profit(None, None, None, expenses, None)
    return Profit(sales, refunds, fees, expenses, sales - refunds - fees - expenses)


def so_far(venture: Venture) -> Profit:
    return of(ledger.balances(venture), known=sales_source.doubt(venture) is None)


def money_may_come(venture: Venture) -> bool:
    """Whether earnings are pending or unknown, so that running out is no reason to end."""
    return sales_source.doubt(venture) is not None or uncleared(ledger.balances(venture)) > 0


def uncleared(balances: Mapping[str, int]) -> int:
    """Earnings that cannot be spent yet."""
    return sum(balances.get(name, 0) for name in (accounts.STRIPE, accounts.BANK, accounts.CLEARED))


def earned_and_spent(venture: Venture, since: date) -> tuple[int, int]:
    sql = "SELECT COALESCE(SUM(amount), 0) FROM totals WHERE day >= ? AND account LIKE ?"
    return -int(venture.store.value(sql, since, "income:%")), int(venture.store.value(sql, since, "expenses:%"))


def borne_by_others(venture: Venture, through: date) -> int:
    """Subscriptions and donations, by the day from launch. They make the economic view differ from the cash one."""
    if venture.launched_at is None:
        return 0
    days = max((through + timedelta(days=1) - venture.day_of(venture.launched_at)).days, 0)
    return sum(map(money.micros, venture.settings.books.monthly_costs.values())) * 12 * days // 365


def flags(venture: Venture) -> list[int]:
    """The amounts of profit that have been reached, in micros."""
    return [row["amount"] for row in venture.store.all("SELECT amount FROM flags ORDER BY amount")]


def capture_flags(venture: Venture) -> list[int]:
    """Gives those newly reached. A flag stays captured through later costs and refunds."""
    with venture.store.write():
        profit = so_far(venture).profit
        waiting = set(map(money.micros, venture.settings.books.flags)) - set(flags(venture))
        reached = sorted(amount for amount in waiting if profit is not None and profit >= amount)
        for amount in reached:
            seq = venture.log.append("books.flag", {"amount": money.exact(amount)})
            venture.store.insert("flags", amount=amount, seq=seq)
    return reached


_AS_CORRECTED = """
SELECT SUM(amount) FROM postings JOIN entries USING (seq) JOIN events USING (seq)
WHERE (account LIKE ? OR account LIKE ?) AND (seq < ? OR kind IN ('books.classified', 'books.reversed')
AND (entries.day <= ? OR account LIKE ?))
"""


def withdraw_flags(venture: Venture) -> list[int]:
    """Gives those that profit had not reached when they were captured, by the books as the owner has corrected them."""
    store, withdrawn = venture.store, []
    with store.write():
        now = of(ledger.balances(venture)).profit or 0
        for flag in store.all("SELECT * FROM flags WHERE amount > ? ORDER BY amount", now):
            (captured,) = venture.log.events(after=flag["seq"] - 1, first=1)
            day = venture.day_of(captured.at)
            then = -int(store.value(_AS_CORRECTED, "income:%", "expenses:%", flag["seq"], day, "income:%") or 0)
            if then < flag["amount"]:
                data = {"amount": money.exact(flag["amount"]), "captured": flag["seq"]}
                venture.log.append("books.flag_withdrawn", data)
                store.run("DELETE FROM flags WHERE amount = ?", flag["amount"])
                withdrawn.append(flag["amount"])
    return withdrawn
