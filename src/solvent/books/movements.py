"""A movement is one row of Stripe's ledger or of a statement. Its kind alone decides what it does to the books."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal

from solvent.books import accounts, ledger
from solvent.books.ledger import Entry
from solvent.core import money
from solvent.core.events import OWNER, SOLVENT
from solvent.core.text import count, line
from solvent.store.log import ERASED
from solvent.store.venture import Venture

Kind = Literal["sale", "refund", "dispute", "fee", "payout", "expense", "capital", "unclassified", "outside", "matched"]
"""`outside` is not the venture's money. `matched` is in the books already, as a payout, a purchase or capital."""

_PLACES = {"stripe": accounts.STRIPE, "bank": accounts.BANK}
_OTHER_SIDE = {
    "sale": accounts.SALES,
    "refund": accounts.REFUNDS,
    "dispute": accounts.DISPUTES,
    "fee": accounts.FEES,
    "payout": accounts.BANK,
}
_ONLY_FROM_MOVEMENTS = (*_OTHER_SIDE.values(), accounts.STRIPE, accounts.UNCLASSIFIED, accounts.SUSPENSE)


@dataclass(frozen=True, slots=True)
class Movement:
    key: str
    """The same wherever and however often it is read."""
    place: Literal["stripe", "bank"]
    at: datetime
    amount: int
    """Before the fee. Money in is positive."""
    fee: int
    description: str
    """Other people's text."""
    kind: Kind = "unclassified"
    origin: str | None = None
    """What caused it: Stripe's charge, refund or dispute, or the key of what a bank row was matched to."""
    payment: str | None = None
    """Shared by a sale, its order, its refunds and its disputes."""
    pending: bool = False
    by_owner: bool = False
    """The owner chose its kind, so no later read changes it."""
    id: int = 0

    @property
    def net(self) -> int:
        return self.amount - self.fee


def select(venture: Venture, where: str, *parameters: Any) -> list[Movement]:
    return [Movement(**row) for row in venture.store.all(f"SELECT * FROM movements {where}", *parameters)]


def find(venture: Venture, key: str) -> Movement | None:
    return next(iter(select(venture, "WHERE key = ?", key)), None)


def postings(kind: str, place: str, amount: int, fee: int) -> Counter[str]:
    net, found = amount - fee, Counter[str]()
    if kind in _OTHER_SIDE:
        found.update({_PLACES[place]: net, accounts.FEES: fee})
        found[_OTHER_SIDE[kind]] -= amount
    elif kind == "expense":
        found.update(ledger.transfer(-net, accounts.CASH, accounts.PURCHASES))
    elif kind == "capital":
        found.update(ledger.transfer(net, accounts.CAPITAL, accounts.CASH))
    elif kind == "unclassified":
        found.update(ledger.transfer(net, accounts.SUSPENSE, accounts.UNCLASSIFIED))
    return found


def _change(old: Movement | None, new: Movement) -> Counter[str]:
    change = postings(new.kind, new.place, new.amount, new.fee)
    if old:
        change.subtract(postings(old.kind, old.place, old.amount, old.fee))
    return change


def insert(venture: Venture, new: Sequence[Movement]) -> None:
    """Inside `store.write()`, and with their postings."""
    venture.store.run_many(
        "INSERT INTO movements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (n, m.key, m.place, m.at, m.amount, m.fee, m.description, m.kind, m.origin, m.payment, m.pending, False)
            for n, m in enumerate(new, venture.store.next_id("movements"))
        ),
    )


def book(venture: Venture, read: Movement) -> bool:
    """Takes in a provider's word on a movement, known or not. Gives whether that changed the books."""
    with venture.store.write():
        if (old := find(venture, read.key)) is None:
            insert(venture, [read])
        else:
            read = replace(read, id=old.id, by_owner=old.by_owner, kind=old.kind if old.by_owner else read.kind)
            if ERASED in old.description:
                read = replace(read, description=old.description)
            if read == old:
                return False
            columns = ("at", "amount", "fee", "description", "kind", "origin", "payment", "pending")
            venture.store.update("movements", old.id, **{name: getattr(read, name) for name in columns})
        if not any((change := _change(old, read)).values()):
            return False
        entry = Entry(f"{read.kind.capitalize()} {read.key}", change, at=read.at)
        data = {"kind": read.kind, "key": read.key, "amount": money.exact(read.amount)}
        ledger.post(venture, "books.moved", entry, data, standing="confirmed")
    return True


def reclassify(
    venture: Venture, these: Sequence[Movement], kind: Kind, *, by_owner: bool = True, batch: int = 0
) -> None:
    """One entry for each day on which the money moved. The owner's entries of one `batch` are reversed together."""
    days: defaultdict[date, list[Movement]] = defaultdict(list)
    for movement in these:
        days[venture.day_of(movement.at)].append(movement)
    with venture.store.write():
        sql = "UPDATE movements SET kind = ?, by_owner = ? WHERE id = ?"
        venture.store.run_many(sql, ((kind, by_owner, movement.id) for movement in these))
        unmatched = ((movement.id,) for movement in these if movement.kind == "matched")
        venture.store.run_many("UPDATE movements SET origin = NULL WHERE id = ?", unmatched)
        batch = batch or venture.log.head()[0] + 1
        for day, rows in sorted(days.items()):
            change = Counter[str]()
            for movement in rows:
                change.update(_change(movement, replace(movement, kind=kind)))
            what = f"row {rows[0].id}, {line(rows[0].description, 80)}" if len(rows) == 1 else count(len(rows), "row")
            entry = Entry(f"{kind.capitalize()}: {what}", change, at=rows[0].at)
            data = {"kind": kind, "day": day, "rows": len(rows), "amount": money.exact(sum(m.amount for m in rows))}
            seq = ledger.post(
                venture, "books.classified", entry, data, actor=OWNER if by_owner else SOLVENT, standing="confirmed"
            )
            if by_owner:
                were = ((seq, row.id, batch, row.kind, row.by_owner) for row in rows)
                venture.store.run_many("INSERT INTO classifications VALUES (?, ?, ?, ?, ?)", were)


def faults(venture: Venture) -> Iterator[str]:
    """Sales, refunds, fees and suspense must be exactly what the movements make them."""
    expected, balances = Counter[str](), ledger.balances(venture)
    sums = "SELECT kind, place, SUM(amount) AS amount, SUM(fee) AS fee FROM movements GROUP BY kind, place"
    for row in venture.store.all(sums):
        expected.update(postings(row["kind"], row["place"], int(row["amount"]), int(row["fee"])))
    for account in _ONLY_FROM_MOVEMENTS:
        if expected[account] != balances[account]:
            yield f"The balance of {account} is not the sum of the rows read from Stripe and statements."
