"""The owner's entries, and reversing one. The log keeps both the entry and its reversal."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from solvent.books import capital, ledger, movements
from solvent.books.ledger import Entry
from solvent.books.movements import Kind, Movement
from solvent.core.clock import stamp
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Event
from solvent.store import gaps
from solvent.store.venture import Venture


def latest(venture: Venture, limit: int) -> list[Event]:
    """Newest first."""
    sql = f"SELECT seq FROM events WHERE kind IN {tuple(_UNDO)!r} AND actor = ? ORDER BY seq DESC LIMIT ?"
    return [get(venture, row["seq"]) for row in venture.store.all(sql, OWNER, limit)]


def first_after(venture: Venture, seq: int) -> int | None:
    return next((event.seq for event in venture.log.scan(after=seq, kinds=list(_UNDO)) if event.actor == OWNER), None)


def get(venture: Venture, number: int) -> Event:
    if 0 < number < 2**62 and (event := venture.log.event(number)) and event.kind in _UNDO and event.actor == OWNER:
        return event
    raise SolventError(f"There is no entry {number} of yours.", "`solvent books entries` lists them.")


def is_reversed(venture: Venture, number: int) -> bool:
    return venture.store.one("SELECT seq FROM reversals WHERE seq = ?", number) is not None


def reverse(venture: Venture, event: Event) -> None:
    with venture.store.write():
        if is_reversed(venture, event.seq):
            raise SolventError(f"Entry {event.seq} has been reversed already.")
        _UNDO[event.kind](venture, event)


def _post(venture: Venture, number: int, *, postings: bool = True) -> None:
    """On the entry's own day. Without `postings` it is only marked, since the money was put back by other means."""
    store = venture.store
    was = store.one("SELECT * FROM entries WHERE seq = ?", number) or {"at": None, "agent": "", "key": None}
    rows = store.all("SELECT * FROM postings WHERE seq = ?", number) if postings else []
    opposite = {row["account"]: -row["amount"] for row in rows}
    entry = Entry(f"Reversal of entry {number}", opposite, at=was["at"], agent=was["agent"])
    seq = ledger.post(venture, "books.reversed", entry, {"entry": number}, actor=OWNER, standing="confirmed")
    store.run("INSERT INTO reversals VALUES (?, ?) ON CONFLICT (seq) DO NOTHING", number, seq)
    # Its key is free for the right entry, and a bank row that was matched to it waits again.
    store.run("UPDATE entries SET key = NULL WHERE seq = ?", number)
    if matched := movements.select(
        venture, "WHERE kind = 'matched' AND origin IN (?, ?)", was["key"], f"entry:{number}"
    ):
        movements.reclassify(venture, matched, "unclassified", by_owner=False)


def _plain(venture: Venture, event: Event) -> None:
    _post(venture, event.seq)


def _capital_confirmed(venture: Venture, event: Event) -> None:
    _post(venture, event.seq)
    venture.store.put(capital.UNCONFIRMED, True)


def _state_of(venture: Venture, event: Event) -> str:
    return str(venture.store.value("SELECT state FROM obligations WHERE id = ?", event.data["obligation"]))


def _owed(venture: Venture, event: Event) -> None:
    number = event.data["obligation"]
    if _state_of(venture, event) == "paid":
        raise SolventError(f"Obligation {number} has been paid.", "Undo that first: see `solvent books entries`.")
    venture.store.update("obligations", number, state="cancelled")
    _post(venture, event.seq)
    for cancelled in venture.log.events(after=event.seq, kinds=["books.cancelled"]):
        if cancelled.data["obligation"] == number and not is_reversed(venture, cancelled.seq):
            _post(venture, cancelled.seq)


def _cancelled(venture: Venture, event: Event) -> None:
    venture.store.update("obligations", event.data["obligation"], state="open")
    _post(venture, event.seq)


def _drop_renewal(venture: Venture, event: Event) -> None:
    """The obligation that a payment left behind, which the log has straight after it."""
    following = venture.log.scan(after=event.seq)
    for later in takewhile(lambda later: later.kind in ("books.classified", "books.owed"), following):
        if later.kind == "books.owed":
            if not is_reversed(venture, later.seq):
                _owed(venture, later)
            return


def _paid(venture: Venture, event: Event) -> None:
    number = event.data["obligation"]
    if venture.store.value("SELECT every_months FROM obligations WHERE id = ?", number):
        _drop_renewal(venture, event)
    venture.store.update("obligations", number, state="open", from_reserve=0)
    _post(venture, event.seq)


def _purchased(venture: Venture, event: Event) -> None:
    _drop_renewal(venture, event)
    _post(venture, event.seq)


_SINCE = """SELECT MAX(later.seq) FROM classifications AS these JOIN classifications AS later USING (movement)
WHERE these.batch = ? AND later.batch > these.batch"""


def _classified(venture: Venture, event: Event) -> None:
    """Every row of that command goes back to what it was."""
    store = venture.store
    if (batch := store.value("SELECT batch FROM classifications WHERE seq = ? LIMIT 1", event.seq)) is None:
        fix = "`solvent books classify unclassified ID...` takes them back; `solvent books rows --all` lists them."
        raise SolventError(f"Entry {event.seq} does not name its rows.", fix)
    if later := store.value(_SINCE, batch):
        raise SolventError(f"Entry {later} classified some of those rows again.", "Undo that first.")
    records = {row["movement"]: row for row in store.all("SELECT * FROM classifications WHERE batch = ?", batch)}
    by_kind: defaultdict[tuple[Kind, int], list[Movement]] = defaultdict(list)
    for row in movements.select(venture, "WHERE id IN (SELECT movement FROM classifications WHERE batch = ?)", batch):
        was = records[row.id]
        # Solvent's own match is made afresh, since its purchase may have found another row.
        by_kind["unclassified" if was["kind"] == "matched" else was["kind"], was["by_owner"]].append(row)
    for (kind, by_owner), rows in by_kind.items():
        movements.reclassify(venture, rows, kind, by_owner=False)
        store.run_many("UPDATE movements SET by_owner = ? WHERE id = ?", ((by_owner, row.id) for row in rows))
    store.run("DELETE FROM classifications WHERE batch = ?", batch)
    for seq in sorted({row["seq"] for row in records.values()}):
        _post(venture, seq, postings=False)


def _imported(venture: Venture, event: Event) -> None:
    """Its rows leave the books, so that the statement can be read again. Those that Stripe has confirmed stay."""
    store = venture.store
    if (first := event.data.get("first_row")) is None:
        fix = "`solvent books classify outside ID...` takes them out of the books."
        raise SolventError(f"Entry {event.seq} does not name its rows.", fix)
    where, span = "WHERE id >= ? AND id < ? AND (place = 'bank' OR origin IS NULL)", (first, first + event.data["rows"])
    movements.reclassify(venture, movements.select(venture, where, *span), "outside", by_owner=False)
    these = f"FROM classifications WHERE movement IN (SELECT id FROM movements {where})"
    for seq in sorted({row["seq"] for row in store.all(f"DELETE {these} RETURNING seq", *span)}):
        if not store.one("SELECT seq FROM classifications WHERE seq = ? LIMIT 1", seq):
            _post(venture, seq, postings=False)
    store.run(f"DELETE FROM movements {where}", *span)
    _post(venture, event.seq, postings=False)


def _delivered(venture: Venture, event: Event) -> None:
    venture.store.update("orders", event.data["order"], delivered_at=None)
    _post(venture, event.seq)


def _answered_clock(venture: Venture, event: Event) -> None:
    """The question is open again, and the rent that the answer took comes back."""
    asked = event.data["gaps"]
    gaps.RECORDED.put(
        venture, [replace(gap, answer="") if stamp(gap.since) in asked else gap for gap in gaps.RECORDED.get(venture)]
    )
    days = {day.isoformat() for gap in gaps.unanswered(venture) for day in gap.days(venture)}
    for rent in takewhile(
        lambda later: later.kind.startswith(("books.rent", "notice.")), venture.log.scan(after=event.seq)
    ):
        if rent.data.get("day") in days:
            _post(venture, rent.seq)
    _post(venture, event.seq)


_UNDO: dict[str, Callable[[Venture, Event], None]] = {
    "books.funded": _plain,
    "books.withdrawn": _plain,
    "books.confirmed": _plain,
    "books.capital_confirmed": _capital_confirmed,
    "books.owed": _owed,
    "books.cancelled": _cancelled,
    "books.paid": _paid,
    "books.purchased": _purchased,
    "books.classified": _classified,
    "books.imported": _imported,
    "order.delivered": _delivered,
    "owner.answered_clock": _answered_clock,
}
