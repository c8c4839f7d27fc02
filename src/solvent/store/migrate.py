"""The schema. Each package keeps its own tables' statements in `migrations/NAME.sql`, and each name runs once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from solvent.core.features import Listing
from solvent.store.database import Store, StoreError

Migrations = Mapping[str, Sequence[Path]]
"""By name. Files of one name, in several packages, are one migration."""


def find(listings: Iterable[Listing]) -> Migrations:
    """Those of features that are off too, so that every venture has the same tables."""
    found: dict[str, list[Path]] = {}
    for listing in listings:
        for path in (listing.folder / "migrations").glob("*.sql"):
            found.setdefault(path.stem, []).append(path)
    return found


def applied(store: Store) -> set[str]:
    if "migrations" not in store.connection.tables():
        return set()
    return set(store.column(str, "SELECT name FROM migrations"))


def pending(store: Store, known: Migrations) -> set[str]:
    """An unknown migration that is older than a known one is of a feature that was taken out."""
    done = applied(store)
    if (newest := max(done, default="")) > max(known):
        raise StoreError(
            f"This venture was last used by a newer Solvent (format {newest}).", "Upgrade Solvent to open it."
        )
    return known.keys() - done


def apply(store: Store, names: Collection[str], known: Migrations) -> None:
    with store.write():
        store.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        for name in sorted(set(names) - applied(store)):  # another process may have got here first
            for path in known.get(name, ()):
                for statement in filter(str.strip, path.read_text().split(";\n")):
                    store.run(statement)
            store.insert("migrations", name=name)
