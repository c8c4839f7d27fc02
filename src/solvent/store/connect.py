"""Finding a venture's database, and bringing it up to this version."""

import json

from solvent.core import locks
from solvent.core.layout import Folder
from solvent.core.secrets import Secrets
from solvent.store import migrate
from solvent.store.copies import save_copy
from solvent.store.database import Connection, Store, StoreError
from solvent.store.sqlite import SqliteConnection


def open_store(folder: Folder, secrets: Secrets, migrations: migrate.Migrations) -> Store:
    folder.make_state()
    store = Store(_connect(folder, secrets), secrets.scrub)
    try:
        if migrate.pending(store, migrations):
            with locks.waiting_for(folder.lock("upgrade")):
                _upgrade(folder, store, migrations)
    except StoreError:
        store.close()
        raise
    return store


def _connect(folder: Folder, secrets: Secrets) -> Connection:
    if folder.postgres.exists():
        from solvent.store.postgres import PostgresConnection

        where = json.loads(folder.postgres.read_text())
        return PostgresConnection(secrets.require(where["secret"]), where["schema"])
    if folder.launched.exists() and not folder.database.exists():
        raise _lost(folder)
    return SqliteConnection(folder.database)


def _upgrade(folder: Folder, store: Store, migrations: migrate.Migrations) -> None:
    if not (names := migrate.pending(store, migrations)):
        return
    if migrate.applied(store):
        save_copy(store, folder.state / f"before-{min(names)}.db", migrations)
    elif folder.launched.exists():
        raise _lost(folder)
    migrate.apply(store, names, migrations)


def _lost(folder: Folder) -> StoreError:
    """The error for a missing database. A new one would release the budget again, and forget every opt-out."""
    return StoreError(f"The database of {folder.root} is gone.", "Put it back, or use `solvent restore`.")
