"""Rent falls due at the start of each local day, whether or not anything was running, except in a gap."""

from datetime import date, timedelta

from solvent.books import accounts, clock_gaps, funds, ledger
from solvent.books.clock_gaps import Gap
from solvent.books.events import Rent
from solvent.books.ledger import Entry
from solvent.core import money
from solvent.core.clock import start_of
from solvent.store.venture import Venture


def charge(venture: Venture) -> None:
    """Pays every day that is due. Like any cost it cannot overdraw: what cannot be paid is logged as unpaid."""
    clock_gaps.note_time(venture)
    today = venture.today()
    if (clock_gaps.RENT_DUE.get(venture) or date.max) > today:
        return
    with venture.store.write():
        if (day := clock_gaps.RENT_DUE.get(venture)) is None:
            return
        rent, unconfirmed = clock_gaps.RENT.get(venture), clock_gaps.unconfirmed_days(venture)
        while day <= today:
            if rent and day not in unconfirmed:
                _pay(venture, day, rent)
            day += timedelta(days=1)
        clock_gaps.RENT_DUE.put(venture, day)


def charge_gap(venture: Venture, gap: Gap) -> int:
    """The owner says that these days really passed. Gives what was paid. Inside `store.write()`."""
    before = ledger.balances(venture)[accounts.RENT]
    for day in gap.days(venture) if gap.rent else ():
        _pay(venture, day, gap.rent)
    return ledger.balances(venture)[accounts.RENT] - before


def go_back_to(venture: Venture, day: date) -> None:
    """Makes rent due from this day, after a jump of the clock was undone. No day is paid twice."""
    if clock_gaps.RENT_DUE.get(venture):
        clock_gaps.RENT_DUE.put(venture, day)


def _pay(venture: Venture, day: date, rent: int) -> None:
    paid = min(rent, max(funds.position(venture).available, 0))
    postings = ledger.transfer(paid, accounts.CASH, accounts.RENT)
    entry = Entry(f"Rent for {day}", postings, key=f"rent:{day}", at=start_of(day, venture.zone))
    ledger.post(venture, Rent(day=day, amount=paid, unpaid=rent - paid), entry)


def take_in_rate(venture: Venture) -> None:
    """Adopts the rate in the settings, after charging the days so far at the old one."""
    charge(venture)
    clock_gaps.RENT.put(venture, money.micros(venture.settings.money.rent_per_day))


def start(venture: Venture) -> None:
    take_in_rate(venture)
    clock_gaps.RENT_DUE.put(venture, venture.today())


def waive(venture: Venture) -> None:
    """Charges no rent until `take_in_rate` is next called."""
    clock_gaps.RENT.put(venture, 0)


def end(venture: Venture) -> None:
    clock_gaps.RENT_DUE.forget(venture)
