"""A flag is an amount of profit to reach. Once captured, it stays so through later costs and refunds."""

from collections.abc import Iterator

from solvent.books import ledger, profit
from solvent.books.events import FlagCaptured, FlagWithdrawn
from solvent.core import money
from solvent.store.venture import Venture


def captured(venture: Venture) -> dict[int, int]:
    """By amount, smallest first, the event that captured each."""
    return venture.store.pairs(int, int, "SELECT amount, seq FROM flags ORDER BY amount")


def ahead(venture: Venture) -> list[int]:
    """The amounts still to reach, smallest first."""
    return sorted(set(map(money.micros, venture.settings.books.flags)) - captured(venture).keys())


def capture(venture: Venture) -> list[int]:
    """Gives those newly reached."""
    with venture.store.write():
        now = profit.so_far(venture).profit
        reached = [amount for amount in ahead(venture) if now is not None and now >= amount]
        for amount in reached:
            venture.store.insert("flags", amount=amount, seq=venture.log.append(FlagCaptured(amount=amount)))
    return reached


def withdraw(venture: Venture) -> list[int]:
    """Gives those that profit had not reached when they were captured, by the books as the owner has corrected them."""
    with venture.store.write():
        now = profit.of(ledger.balances(venture)).profit or 0
        flags = captured(venture)
        withdrawn = [amount for amount, seq in flags.items() if amount > now and amount > _profit_at(venture, seq)]
        for amount in withdrawn:
            venture.log.append(FlagWithdrawn(amount=amount, captured=flags[amount]))
            venture.store.run("DELETE FROM flags WHERE amount = ?", amount)
    return withdrawn


def _profit_at(venture: Venture, seq: int) -> int:
    (event,) = venture.log.events(after=seq - 1, first=1)
    return profit.of(ledger.balances_as_corrected(venture, seq, venture.day_of(event.at))).profit or 0


def faults(venture: Venture) -> Iterator[str]:
    logged = {event.seq: FlagCaptured.of(event).amount for event in venture.log.events(kinds=[FlagCaptured])}
    for event in venture.log.events(kinds=[FlagWithdrawn]):
        logged.pop(FlagWithdrawn.of(event).captured, None)
    if logged != {seq: amount for amount, seq in captured(venture).items()}:
        yield "The flags are not the ones in the log."
