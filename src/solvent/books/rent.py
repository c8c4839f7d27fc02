"""Rent falls due at the start of each local day, whether or not anything was running, but see `gaps`."""

from datetime import date, timedelta

from solvent.books import accounts, funds, ledger
from solvent.books.ledger import Entry
from solvent.core import money
from solvent.core.clock import start_of
from solvent.store import gaps
from solvent.store.gaps import Gap
from solvent.store.venture import Venture


def charge(venture: Venture) -> None:
    """Pays every day that is due. Like any cost it cannot overdraw: what cannot be paid is logged as unpaid."""
    gaps.note_time(venture)
    today = venture.today()
    if venture.store.get("rent_due", "9999") > today.isoformat():
        return
    with venture.store.write():
        rent, doubted = venture.store.get("rent", 0), gaps.doubted_days(venture)
        day = date.fromisoformat(venture.store.get("rent_due", "9999-01-01"))
        while day <= today:
            if rent and day not in doubted:
                _pay(venture, day, rent)
            day += timedelta(days=1)
        if venture.store.get("rent_due"):
            venture.store.put("rent_due", day)


def charge_gap(venture: Venture, gap: Gap) -> int:
    """The owner says that these days really passed. Gives what was paid. Inside `store.write()`."""
    before = ledger.balances(venture)[accounts.RENT]
    for day in gap.days(venture) if gap.rent else ():
        _pay(venture, day, gap.rent)
    return ledger.balances(venture)[accounts.RENT] - before


def go_back_to(venture: Venture, day: date) -> None:
    """After a jump of the clock was undone. A day that was paid for meanwhile is not paid twice."""
    if venture.store.get("rent_due"):
        venture.store.put("rent_due", day)


def _pay(venture: Venture, day: date, rent: int) -> None:
    paid = min(rent, max(funds.position(venture).available, 0))
    postings = ledger.transfer(paid, accounts.CASH, accounts.RENT)
    entry = Entry(f"Rent for {day}", postings, key=f"rent:{day}", at=start_of(day, venture.zone))
    data = {"day": day, "amount": money.exact(paid), "unpaid": money.exact(rent - paid)}
    ledger.post(venture, "books.rent", entry, data)


def take_in_rate(venture: Venture) -> None:
    """An edit of the settings moves no money: the days until it was seen are charged at the old rate."""
    charge(venture)
    venture.store.put("rent", money.micros(venture.settings.money.rent_per_day))


def start(venture: Venture) -> None:
    take_in_rate(venture)
    venture.store.put("rent_due", venture.today())


def waive(venture: Venture) -> None:
    """Until the rate is next taken in."""
    venture.store.put("rent", 0)


def end(venture: Venture) -> None:
    venture.store.forget("rent_due")
