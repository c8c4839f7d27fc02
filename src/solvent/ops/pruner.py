"""Dropping the bulky text of old shifts. The chain holds only its hash, so the log and the books stay whole."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from pathlib import Path

from solvent.core import locks, space
from solvent.core.errors import SolventError
from solvent.models.events import ModelDone, ModelStarted, ToolFinished, ToolStarted
from solvent.shift.events import AgentTold, Briefed
from solvent.store.database import StoreError
from solvent.store.events import BodiesPruned
from solvent.store.upkeep import OnPrune
from solvent.store.venture import Venture
from solvent.venture import charter, shifts

RECENT_SHIFTS = 30
"""Of each agent, kept at any age: the stall detector compares new work with them."""
_BULKY = {kind.KIND for kind in (ModelStarted, ModelDone, ToolStarted, ToolFinished, Briefed, AgentTold)}
_BATCH = 200


@dataclass(frozen=True)
class Pruned:
    bodies: int
    freed: int
    """Bytes."""
    not_rebuilt: str | None
    """Why the database is no smaller. Its freed pages are still used before it grows again."""


def prune(venture: Venture, days: int) -> Pruned:
    store, before = venture.store, size_on_disk(venture)
    doomed, seen = _only_needed_before(venture, days)
    dropped, waiting = 0, sorted(doomed)
    # In small transactions, which neither hold up a shift nor need much room on a full disk.
    for start in range(0, len(waiting), _BATCH):
        with store.write():
            for event in venture.log.scan(after=seen):
                doomed -= _cited(event.body, json.dumps(event.data))
                seen = event.seq
            dropped += drop(venture, doomed.intersection(waiting[start : start + _BATCH]))
    for copy in upgrade_copies(venture):
        if copy.stat().st_mtime < (venture.now() - timedelta(days=days)).timestamp():
            copy.unlink()
    if dropped:
        venture.log.append(BodiesPruned(bodies=dropped, days=days))
    not_rebuilt = _compact_if_harmless(venture)
    return Pruned(dropped, max(before - size_on_disk(venture), 0), not_rebuilt)


def _compact_if_harmless(venture: Venture) -> str | None:
    """Returns why not. It locks every writer out, and a shift that could not store a receipt would lose the outcome."""
    if not venture.store.connection.url and (lacking := 2 * _in_use(venture) - space.free(venture.folder.state)) > 0:
        return f"that needs {space.show(lacking)} more free disk"
    with ExitStack() as held:
        if agent := shifts.lease_all(venture, venture.settings.staff, held):
            return f"{agent} is at work"
        held.enter_context(locks.waiting_for(venture.folder.lock("approved")))
        compact(venture)
    return None


def _cited(body: str | None, data: str) -> set[str]:
    more = json.loads(data) if '"system"' in data or '"png"' in data else {}
    return {it for it in (body, more.get("system"), more.get("png")) if isinstance(it, str)}


def _only_needed_before(venture: Venture, days: int) -> tuple[set[str], int]:
    """The bodies to drop, and the last event seen. A text is stored once, so anything else that cites it keeps it."""
    store, settings, now = venture.store, venture.settings, venture.now()
    old, needed = set[str](), charter_bodies(venture)
    with store.read():
        last_old = venture.log.seq_at(now - timedelta(days=days))
        recent = (shift for agent in settings.staff for shift in shifts.ended(venture, agent, RECENT_SHIFTS))
        kept = {shift.id for shift in (*shifts.all_open(venture), *recent)}
        pages = store.connection.pages("SELECT seq, kind, shift, body, data FROM events", 2000)
        for seq, kind, shift, body, data in chain.from_iterable(pages):
            (old if seq <= last_old and kind in _BULKY and shift not in kept else needed).update(_cited(body, data))
        for hook in venture.parts(OnPrune):
            for body, stays in hook.bodies(venture, days):
                (needed if stays else old).add(body)
        return old - needed, venture.log.head()[0]


def charter_bodies(venture: Venture) -> set[str]:
    """The frozen constitution, which every brief needs, and the owner's files as they now stand."""
    return {*charter.VERSIONS.get(venture).values(), charter.CONSTITUTION.get(venture)}


def drop(venture: Venture, bodies: Iterable[str]) -> int:
    for hook in venture.parts(OnPrune):
        hook.dropped(venture)
    sql = "UPDATE bodies SET content = NULL WHERE hash = ? AND content IS NOT NULL RETURNING hash"
    return sum(len(venture.store.column(str, sql, digest)) for digest in bodies)


def upgrade_copies(venture: Venture) -> list[Path]:
    """The whole database, as it was before each upgrade or move."""
    folder = venture.folder
    left_by_a_move = folder.state.glob(f"{folder.database.name}*") if venture.store.connection.url else ()
    return sorted([*folder.state.glob("before-*.db*"), *left_by_a_move])


def database_size(venture: Venture) -> int:
    store = venture.store
    if store.connection.url:
        tables = "FROM pg_class WHERE relkind = 'r' AND relnamespace = CAST(current_schema() AS regnamespace)"
        return int(store.value(f"SELECT SUM(pg_total_relation_size(oid)) {tables}"))
    return int(store.value("PRAGMA page_count") * store.value("PRAGMA page_size"))


def size_on_disk(venture: Venture) -> int:
    return database_size(venture) + sum(copy.stat().st_size for copy in upgrade_copies(venture))


def _in_use(venture: Venture) -> int:
    return database_size(venture) - int(
        venture.store.value("PRAGMA freelist_count") * venture.store.value("PRAGMA page_size")
    )


def compact(venture: Venture) -> None:
    """Rebuilds the database, so that nothing dropped lingers in a free page or in SQLite's write-ahead log."""
    store, again = venture.store, "Run this command again"
    try:
        if store.connection.url:
            store.run(f"VACUUM (FULL, ANALYZE) {', '.join(store.connection.tables())}")
            return
        store.run("VACUUM")
    except StoreError as error:
        raise SolventError(f"The database could not be rebuilt. {error}", f"{again} then.") from error
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SolventError(
            "Another command is reading the database, so deleted data is still in it.", f"{again} when it ends."
        )
