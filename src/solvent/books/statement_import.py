"""Takes a statement into the books, whole or not at all. What it cannot match waits in suspense for the owner."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from solvent.books import accounts, ledger, movements, statements
from solvent.books.ledger import Entry
from solvent.books.movements import Movement
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import count
from solvent.store.venture import Venture

LARGEST = 100 * 2**20
MATCH_WITHIN = timedelta(days=7)
_PAGE = 500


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
        new = list(_unseen(venture, rows))
        money_in, money_out = sum(m.net for m in new if m.net > 0), -sum(m.net for m in new if m.net < 0)
        if max(money_in, money_out, *(abs(m.amount) for m in new)) >= money.LARGEST * money.MICROS:
            raise SolventError("its amounts add up to more than the books can hold.", "Check the amount column.")
        if new:
            venture.store.put("currency", venture.store.get("currency", venture.settings.venture.currency))
            first = venture.store.next_id("movements")
            movements.insert(venture, new)
            postings = ledger.transfer(money_in - money_out, accounts.SUSPENSE, accounts.UNCLASSIFIED)
            entry = Entry(f"Statement ({layout}), {count(len(new), 'row')}", postings)
            data = {"layout": layout, "rows": len(new), "first_row": first, "sha256": sha256(content).hexdigest()}
            ledger.post(venture, "books.imported", entry, data, actor=OWNER, standing="confirmed")
        matched = match(venture)
    return Imported(layout, len(new), len(rows) - len(new), matched, money_in, money_out)


def _unseen(venture: Venture, rows: Sequence[Movement]) -> Iterator[Movement]:
    seen: set[str] = set()
    for start in range(0, len(rows), _PAGE):
        page = rows[start : start + _PAGE]
        sql = f"SELECT key FROM movements WHERE key IN ({', '.join('?' * len(page))})"
        seen.update(row["key"] for row in venture.store.all(sql, *(movement.key for movement in page)))
        for movement in page:
            if movement.key not in seen:
                seen.add(movement.key)
                yield movement


def from_stripe(movement: Movement) -> bool:
    return movement.place == "bank" and "stripe" in movement.description.lower()


def match(venture: Venture) -> int:
    """Pairs bank rows, one to one, with the payouts and purchases that the books have already. Gives how many."""
    booked: defaultdict[int, dict[str, datetime]] = defaultdict(dict)
    for row in venture.store.all(_UNMATCHED, accounts.PURCHASES):
        booked[-row["amount"]][row["key"]] = row["at"]
    found = []
    waiting = "WHERE kind = 'unclassified' AND at >= ? AND place = 'bank' AND by_owner = 0 ORDER BY at"
    since = min((at for times in booked.values() for at in times.values()), default=None)
    for movement in movements.select(venture, waiting, since - MATCH_WITHIN) if since else ():
        if (alike := booked.get(movement.net)) and (movement.net < 0 or from_stripe(movement)):
            apart, key = min((abs(at - movement.at), key) for key, at in alike.items())
            if apart <= MATCH_WITHIN:
                del alike[key]
                venture.store.update("movements", movement.id, origin=key)
                found.append(movement)
    movements.reclassify(venture, found, "matched", by_owner=False)
    return len(found)


_UNMATCHED = """
SELECT key, at, amount FROM movements AS payouts WHERE kind = 'payout' AND amount < 0
AND NOT EXISTS (SELECT 1 FROM movements WHERE origin = payouts.key)
UNION ALL
SELECT entries.key, at, amount FROM entries JOIN postings USING (seq)
WHERE entries.key IS NOT NULL AND account = ?
AND NOT EXISTS (SELECT 1 FROM movements WHERE origin = entries.key)
"""
