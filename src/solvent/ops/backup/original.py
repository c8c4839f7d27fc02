"""What the folder that a restore replaces still knows of mail, opt-outs, deliveries and erasures. It is only read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from solvent.connectors.mail import recovery
from solvent.core.layout import Folder
from solvent.store.log import ERASED
from solvent.store.venture import Venture

_ADDRESSES = (
    ("mail_received", "id", "sender"),
    ("mail_sent", "id", "recipient"),
    ("mail_marks", "mailbox", "address"),
    ("orders", "id", "email"),
)
_SENT = (
    "SELECT message_id, at, recipient, subject, args, payment, "
    "(SELECT message_id FROM mail_sent AS first WHERE first.id = mail_sent.thread) AS thread "
    "FROM mail_sent JOIN actions USING (id) LEFT JOIN orders ON delivered_by = mail_sent.id "
    "WHERE ended_seq > ? ORDER BY mail_sent.id"
)


def learn_from(venture: Venture, head: tuple[int, str], archive: Path, root: Path) -> tuple[list[str], set[str]]:
    """Gives the folders whose log goes through the backup's last event, `head`, and the addresses erased in them."""
    read, erased = [], set[str]()
    for folder in dict.fromkeys(_places(archive.resolve(), root.resolve())):
        # Its damage may be the very reason for the restore.
        with suppress(OSError, sqlite3.Error, ValueError):
            if not (database := Folder(folder).database).is_file():
                continue
            with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as old:
                if old.execute("SELECT seq, hash FROM events WHERE seq = ?", head[:1]).fetchone() == head:
                    erased.update(_erased(venture, old))
                    _copy(venture, old, head[0])
                    read.append(str(folder))
    return read, erased


def _places(archive: Path, root: Path) -> Iterator[Path]:
    """Around the backup's file, where the command is run, and beside the new folder."""
    yield from archive.parents
    with suppress(OSError):
        yield Path.cwd()
        yield from sorted(root.parent.iterdir())


def _erased(venture: Venture, old: sqlite3.Connection) -> Iterator[str]:
    """No list of erased people is kept, but a row that has lost its address there still has it in the backup."""
    for table, key, column in _ADDRESSES:
        gone = {row[0] for row in old.execute(f"SELECT {key} FROM {table} WHERE {column} IN ('', ?)", [ERASED])}
        for row in venture.store.all(f"SELECT {key}, {column} FROM {table}"):
            if row[key] in gone and "@" in (row[column] or ""):
                yield row[column]


def _copy(venture: Venture, old: sqlite3.Connection, since: int) -> None:
    marks = old.execute("SELECT mailbox, mark, address, at FROM mail_marks WHERE mark <> 'business'").fetchall()
    venture.store.run_many("INSERT INTO mail_marks VALUES (?, ?, ?, ?) ON CONFLICT (mailbox, mark) DO NOTHING", marks)
    for message_id, at, to, subject, args, payment, thread in old.execute(_SENT, [since]):
        if (body := json.loads(args).get("body")) and ERASED not in (to, subject):
            mail = recovery.Lost(message_id, datetime.fromisoformat(at), to, subject, body, (thread,), payment)
            recovery.add_sent(venture, mail)
    for (payment,) in old.execute("SELECT payment FROM orders WHERE delivered_at IS NOT NULL").fetchall():
        recovery.note_delivered(venture, payment, None)
