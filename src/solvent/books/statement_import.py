"""Takes a statement into the books, whole or not at all. What it cannot match waits in suspense for the owner."""

import re
from collections import defaultdict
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


def take_in(venture: Venture, content: bytes, options: statements.Options) -> Imported:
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
    layout, rows = statements.read(venture, text, options)
    with venture.store.write():
        new = list(movements.unseen(venture, rows))
        money_in, money_out = sum(m.net for m in new if m.net > 0), -sum(m.net for m in new if m.net < 0)
        if max(money_in, money_out, *(abs(m.amount) for m in new)) >= money.LARGEST * money.MICROS:
            raise SolventError("its amounts add up to more than the books can hold.", "Check the amount column.")
        if new:
            CURRENCY.put(venture, CURRENCY.get(venture) or venture.settings.venture.currency)
            first = movements.insert(venture, new)
            postings = ledger.transfer(money_in - money_out, accounts.SUSPENSE, accounts.UNCLASSIFIED)
            entry = Entry(f"Statement ({layout}), {count(len(new), 'row')}", postings)
            event = events.Imported(layout=layout, rows=len(new), first_row=first, sha256=sha256(content).hexdigest())
            ledger.post(venture, event, entry)
        matched = match(venture)
    return Imported(layout, len(new), len(rows) - len(new), matched, money_in, money_out)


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
