"""Copying a venture's whole database, from either kind to either kind."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from solvent.core.clock import stamp
from solvent.store import migrate
from solvent.store.database import Store
from solvent.store.sqlite import SqliteConnection

_PAGE = 500


def save_copy(store: Store, path: Path, migrations: migrate.Migrations) -> None:
    """A consistent SQLite file of the data as it is now, while others go on writing."""
    path.unlink(missing_ok=True)
    with store.read():
        if isinstance(store.connection, SqliteConnection):
            with closing(sqlite3.connect(path)) as file:
                store.connection.back_up(file)
            return
        with closing(Store(SqliteConnection(path), str)) as copy:
            migrate.apply(copy, migrate.applied(store), migrations)
            copy_rows(store, copy)


def copy_rows(source: Store, target: Store) -> None:
    """Replaces the rows of `target`, which has had the same migrations. Call it inside a transaction of `source`."""
    with target.write():
        for table in source.connection.tables():
            target.run(f"DELETE FROM {table}")
            for rows in source.connection.pages(f"SELECT * FROM {table}", _PAGE):
                sql = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
                # Past `Store`'s cleaning: a secret that is new since must not change what was hashed.
                target.connection.execute_many(sql, ([_stored(value) for value in row] for row in rows))


def _stored(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return stamp(value) if isinstance(value, datetime) else value
