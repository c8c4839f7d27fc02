"""What the overview adds to `status`: the balance over time, who has paid, and what an unknown outcome awaits."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from solvent.books import accounts, flags, funds, ledger, movements, profit
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Flag:
    amount: int
    seq: int | None
    """The event in which it was captured."""


@dataclass(frozen=True)
class Overview:
    balances: list[tuple[date, int]]
    """What could be spent at the end of each day, before holds. Days on which nothing moved are left out."""
    sale_days: list[date]
    last_sale_at: datetime | None
    uncleared: int
    """Earned, but not yet spendable."""
    spent_today: int
    daily_limit: int
    flags: list[Flag]
    day_number: int | None
    """1 on the day of launch."""


def overview(venture: Venture) -> Overview:
    launched_at = venture.launched_at
    with venture.store.read():
        captured = flags.captured(venture)
        return Overview(
            balances=_balances(venture),
            sale_days=ledger.days_credited(venture, accounts.SALES),
            last_sale_at=movements.last_sale_at(venture),
            uncleared=profit.uncleared(ledger.balances(venture)),
            spent_today=funds.spent_today(venture),
            daily_limit=funds.daily_limit(venture, funds.position(venture).capital),
            flags=[Flag(amount, captured.get(amount)) for amount in sorted([*captured, *flags.ahead(venture)])],
            day_number=(venture.today() - venture.day_of(launched_at)).days + 1 if launched_at else None,
        )


def _balances(venture: Venture) -> list[tuple[date, int]]:
    found: dict[date, int] = {}
    balance = 0
    for day, change in ledger.by_day(venture, ledger.Selection([accounts.CASH])).items():
        if found:  # so that a quiet stretch is drawn flat
            found[day - timedelta(days=1)] = balance
        found[day] = balance = balance + change
    return list({**found, venture.today(): balance}.items()) if found else []
