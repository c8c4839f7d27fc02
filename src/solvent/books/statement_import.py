"""Takes a statement into the books, whole or not at all. What it cannot match waits in suspense for the owner."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from solvent.books import accounts, events, ledger, movements, reversals, statements
from solvent.books.ledger import Entry
from solvent.books.movements import Movement
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.store.venture import CURRENCY, Venture

LARGEST = 100 * 2**20
MATCH_WITHIN = timedelta(days=7)


@dataclass(frozen=True)
class Imported:
    """All but `duplicates` are of the new rows alone. Amounts are after fees, and positive."""

    layout: str
    imported: int
    duplicates: int
    matched: int
    money_in: int
    money_out: int
    understood: statements.Understood
    ahead: int
    """Rows dated in the future, which cannot be classified yet."""
    misread: list[int]
    """Rows of the books that version 0.1.0 took from these lines with another amount. They are among `duplicates`."""
    entry: int | None
    """What `undo` takes."""
    preview: bool


def take_in(venture: Venture, content: bytes, options: statements.Options, *, preview: bool = False) -> Imported:
    venture.require_going()
    if len(content) > LARGEST:
        raise SolventError(f"it is over {LARGEST // 2**20} MB.", "Export shorter periods.")
    if not content:
        raise SolventError("it is empty.", "Export the statement again.")
    from bs4.dammit import UnicodeDammit

    given = [options.encoding] if options.encoding else []
    text = UnicodeDammit(content, given, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if re.search(r'[,;\t]"?SIMULATED ', text):
        raise SolventError("it is the export of a SIMULATED venture.", "Real books take only real statements.")
    read = statements.read(venture, text, options)
    entry, matched = None, 0
    with venture.store.write():
        new = list(movements.unseen(venture, read.rows))
        misread = _misread(venture, read, new)
        new = [row for row in new if row.key not in misread]
        money_in, money_out = sum(m.net for m in new if m.net > 0), -sum(m.net for m in new if m.net < 0)
        if max(money_in, money_out, *(abs(m.amount) + abs(m.fee) for m in new)) >= money.LARGEST * money.MICROS:
            raise SolventError("its amounts add up to more than the books can hold.", "Check the amount column.")
        if not preview:
            entry = _book(venture, read.layout, new, content) if new else None
            matched = match(venture)
    counts = len(new), len(read.rows) - len(new), matched
    ahead = sum(is_ahead(venture, row) for row in new)
    return Imported(
        read.layout, *counts, money_in, money_out, read.understood, ahead, sorted(misread.values()), entry, preview
    )


def _book(venture: Venture, layout: str, new: Sequence[Movement], content: bytes) -> int | None:
    CURRENCY.put(venture, CURRENCY.get(venture) or venture.settings.venture.currency)
    first = movements.insert(venture, new)
    postings = ledger.transfer(sum(row.net for row in new), accounts.SUSPENSE, accounts.UNCLASSIFIED)
    event = events.Imported(layout=layout, rows=len(new), first_row=first, sha256=sha256(content).hexdigest())
    return ledger.post(venture, event, Entry(f"Statement ({layout}), {count(len(new), 'row')}", postings))


def _misread(venture: Venture, read: statements.Statement, new: Sequence[Movement]) -> dict[str, int]:
    """For each new row that version 0.1.0 booked wrongly, the number of that row, until the owner puts it outside."""
    firsts = [events.Imported.of(event).first_row for event in venture.log.scan(kinds=[events.Imported])]
    if None not in firsts:  # only that version did not name its rows
        return {}
    since, keys = min(filter(None, firsts), default=2**62), {row.key for row in read.rows}
    former, found = dict(zip((row.key for row in read.rows), read.former_keys(), strict=False)), {}
    for row in new:
        old = movements.find(venture, former[row.key]) if former.get(row.key, row.key) not in keys else None
        if old and old.id < since and old.kind != "outside":
            found[row.key] = old.id
    return found


def is_ahead(venture: Venture, row: Movement) -> bool:
    return venture.day_of(row.at) > venture.today()


def is_from_service(movement: Movement) -> bool:
    """Whether a bank row names the payment service, as its payouts do."""
    return movement.place == "bank" and movements.AT_SERVICE in movement.description.lower()


def match(venture: Venture) -> int:
    """Pairs bank rows, one to one, with the payouts and purchases that the books have already. Gives how many."""
    booked: defaultdict[int, dict[str, datetime]] = defaultdict(dict)
    for payout in movements.unmatched_payouts(venture):
        booked[-payout.amount][payout.key] = payout.at
    for purchase in ledger.keyed_postings(venture, accounts.PURCHASES):
        if purchase.key and not movements.with_origin(venture, purchase.key):
            booked[-purchase.amount][purchase.key] = purchase.at
    found = []
    since = min((at for times in booked.values() for at in times.values()), default=None)
    for movement in movements.unmatched_bank_rows(venture, since - MATCH_WITHIN) if since else ():
        if (alike := booked.get(movement.net)) and (movement.net < 0 or is_from_service(movement)):
            apart, key = min((abs(at - movement.at), key) for key, at in alike.items())
            if apart <= MATCH_WITHIN:
                del alike[key]
                movements.set_origin(venture, movement, key)
                found.append(movement)
    movements.reclassify(venture, found, "matched", by_owner=False)
    return len(found)


def match_capital(venture: Venture, row: Movement) -> bool:
    """Ties the row to the budget, `fund` or `withdraw` whose transfer it is, if any, so that it counts only once."""
    if row.place != "bank" or row.kind in ("matched", "capital"):
        return False
    for event in venture.log.scan(kinds=[events.Funded, events.Withdrawn, events.CapitalConfirmed]):
        origin = f"entry:{event.seq}"
        is_alike = any(
            (posting.account, posting.amount) == (accounts.CAPITAL, -row.net)
            and abs(posting.at - row.at) <= MATCH_WITHIN
            for posting in ledger.postings_of(venture, event.seq)
        )
        if is_alike and not (reversals.is_reversed(venture, event.seq) or movements.with_origin(venture, origin)):
            movements.set_origin(venture, row, origin)
            return True
    return False
