"""Reads and changes the cells of an agent's SQLite database, which the trusted side must not open itself.

In the working folder, `find` turns clues.json into found.json, and `change` applies changes.json to `db`.
"""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

_SPARE_NAMES = 200


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def search_tables(db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage = 0")
    return [name for name, sql in rows if re.search(r"(?i)\busing\s+fts", sql)]


def cells(db: sqlite3.Connection) -> Iterator[tuple[str, str, object]]:
    """A full-text index is made again from its content, so the rest of it is passed over."""
    parts = ("data", "idx", "docsize", "config", "segments", "segdir", "stat")
    indexes = {f"{table}_{part}" for table in search_tables(db) for part in parts}
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall():
        if table not in indexes:
            for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall():
                for (value,) in db.execute(f"SELECT {quoted(column)} FROM {quoted(table)}"):
                    yield table, column, value


def text_of(value: object) -> str | None:
    """None for binary data."""
    if not isinstance(value, bytes):
        return "" if value is None else str(value)
    try:
        return None if re.search(rb"[\x00-\x06]|\A%PDF", value) else value.decode()
    except UnicodeDecodeError:
        return None


def find(db: sqlite3.Connection) -> None:
    clues, texts, binary = json.loads(Path("clues.json").read_text()), set(), False
    for _, _, value in cells(db):
        if (text := text_of(value)) is None:
            binary = True
        elif any(clue in text.replace("\\", "").lower() for clue in clues):
            texts.add(text)
    schema = "\n".join(sql or "" for (sql,) in db.execute("SELECT sql FROM sqlite_master"))
    Path("found.json").write_text(json.dumps({"texts": sorted(texts), "binary": binary, "schema": schema}))


def change(db: sqlite3.Connection) -> None:
    changes, places = json.loads(Path("changes.json").read_text()), dict[str, set[tuple[str, str, object]]]()
    for table, column, value in cells(db):
        if (text := text_of(value)) in changes:
            places.setdefault(str(text), set()).add((table, column, value))
    db.execute("BEGIN")
    # A trigger could copy the old value elsewhere, or change other people's rows.
    triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    for name, _ in triggers:
        db.execute(f"DROP TRIGGER {quoted(name)}")
    for text, found in places.items():
        replace(db, found, changes[text])
    for table in map(quoted, search_tables(db)):
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
    for _, sql in triggers:
        db.execute(sql)
    db.execute("COMMIT")
    db.execute("VACUUM")


def replace(db: sqlite3.Connection, places: set[tuple[str, str, object]], new: str) -> None:
    """With the same value everywhere, so that keys still match. It is numbered if a column must be unique."""
    for number in range(1, _SPARE_NAMES + 1):
        text = new if number == 1 else f"{new} {number}"
        db.execute("SAVEPOINT attempt")
        try:
            for table, column, old in places:
                sql = f"UPDATE OR ABORT {quoted(table)} SET {quoted(column)} = ? WHERE {quoted(column)} = ?"
                db.execute(f"{sql} COLLATE BINARY", (text.encode() if isinstance(old, bytes) else text, old))
        except sqlite3.IntegrityError:
            if number == _SPARE_NAMES:
                raise
            db.execute("ROLLBACK TO attempt")
        else:
            return


if __name__ == "__main__":
    with closing(sqlite3.connect("db", isolation_level=None)) as database:
        {"find": find, "change": change}[sys.argv[1]](database)
