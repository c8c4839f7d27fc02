"""Double entry. An entry is an event that carries its postings, so the chain covers the books too."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from solvent.core import money
from solvent.core.events import Payload, Standing
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Entry:
    memo: str
    postings: Mapping[str, int]
    """Micros by account. They sum to 0."""
    key: str | None = None
    """An entry whose key is already in the books is not made again."""
    at: datetime | None = None
    """When the money moved, if not now."""
    agent: str = ""
    model: str = ""
    estimated: bool = False


def transfer(amount: int, source: str, target: str) -> dict[str, int]:
    return {source: -amount, target: amount}


def post(
    venture: Venture,
    payload: Payload | str,
    entry: Entry,
    data: Mapping[str, Any] | None = None,
    *,
    actor: str | None = None,
    standing: Standing | None = None,
    shift: int | None = None,
    body: str | None = None,
) -> int | None:
    """Logs an event with the entry. Gives its number, or None if the entry's key was posted before."""
    if sum(entry.postings.values()) != 0:
        raise ValueError(f"Unbalanced entry: {entry}")
    postings = {account: amount for account, amount in entry.postings.items() if amount}
    store, at = venture.store, entry.at or venture.now()
    day = venture.day_of(at)
    with store.write():
        if entry.key is not None and is_posted(venture, entry.key):
            return None
        shown = {**(data or {}), "postings": {account: money.exact(amount) for account, amount in postings.items()}}
        seq = venture.log.append(payload, shown, actor=actor, standing=standing, shift=shift, body=body)
        store.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(seq, entry.key, at, day, entry.memo, entry.agent, entry.model, shift, entry.estimated),
        )
        for account, amount in postings.items():
            store.run("INSERT INTO postings VALUES (?, ?, ?)", seq, account, amount)
            store.run(_ADD_TO_BALANCE, account, amount)
            store.run(_ADD_TO_TOTAL, day, account, entry.agent, entry.model, amount)
    return seq


_ADD_TO_BALANCE = (
    "INSERT INTO balances VALUES (?, ?) ON CONFLICT (account) DO UPDATE SET amount = balances.amount + excluded.amount"
)
_ADD_TO_TOTAL = (
    "INSERT INTO totals VALUES (?, ?, ?, ?, ?) "
    "ON CONFLICT (day, account, agent, model) DO UPDATE SET amount = totals.amount + excluded.amount"
)


def is_posted(venture: Venture, key: str) -> bool:
    return venture.store.one("SELECT seq FROM entries WHERE key = ?", key) is not None


def balances(venture: Venture) -> Counter[str]:
    return Counter({row["account"]: row["amount"] for row in venture.store.all("SELECT * FROM balances")})


def faults(venture: Venture) -> Iterator[str]:
    """Every way in which the books' tables differ from the log, or do not balance. Inside `store.read()`."""
    store = venture.store
    for row in store.all("SELECT seq FROM postings GROUP BY seq HAVING SUM(amount) <> 0"):
        yield f"The entry of event {row['seq']} does not balance."
    yield from _faults_against_log(venture)
    summed = store.all("SELECT account, SUM(amount) AS amount FROM postings GROUP BY account")
    for key in _differing(summed, store.all("SELECT account, amount FROM balances")):
        yield f"The balance of {key[0]} is not the sum of its postings."
    columns = "day, account, agent, model"
    summed = store.all(
        f"SELECT {columns}, SUM(amount) AS amount FROM postings JOIN entries USING (seq) GROUP BY {columns}"
    )
    for key in _differing(summed, store.all(f"SELECT {columns}, amount FROM totals")):
        yield f"The total of {key[1]} on {key[0]} is not the sum of its postings."
    started = store.all("SELECT id, held FROM actions WHERE state = 'started' AND held > 0")
    for key in _differing(started, store.all("SELECT action, amount FROM holds")):
        yield f"The hold of action {key[0]} does not match the action."


def _differing(these: list[dict[str, Any]], those: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    """The keys (all columns but the last) of rows that are not in both."""
    odd = {tuple(row.values()) for row in these} ^ {tuple(row.values()) for row in those}
    return sorted({row[:-1] for row in odd})


_WITH_POSTINGS = """SELECT seq, data FROM events WHERE seq > ? AND seq <= ? AND data LIKE '%"postings":%'"""


def _faults_against_log(venture: Venture, page: int = 5000) -> Iterator[str]:
    last = max(venture.log.head()[0], venture.store.value("SELECT MAX(seq) FROM postings") or 0)
    for after in range(0, last, page):
        booked: dict[int, dict[str, int]] = {}
        for row in venture.store.all("SELECT * FROM postings WHERE seq > ? AND seq <= ?", after, after + page):
            booked.setdefault(row["seq"], {})[row["account"]] = row["amount"]
        logged = {
            row["seq"]: {account: money.micros(Decimal(amount)) for account, amount in postings.items()}
            for row in venture.store.all(_WITH_POSTINGS, after, after + page)
            if (postings := json.loads(row["data"]).get("postings"))
        }
        for seq in sorted(booked.keys() | logged.keys()):
            if booked.get(seq) != logged.get(seq):
                yield f"The postings of event {seq} are not the ones in the log."
