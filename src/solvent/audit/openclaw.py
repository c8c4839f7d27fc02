"""Reads OpenClaw's transcripts: the JSON Lines files of older versions, and the SQLite store of newer ones."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from solvent.audit.findings import Entry, Warn
from solvent.audit.lines import Record, moment, read_records, records
from solvent.core.errors import SolventError
from solvent.evidence.steps import Step

STORE = "openclaw-agent.sqlite"


def is_event(record: dict[str, Any]) -> bool:
    return "tool" not in record and "type" in record


def read_session(events: Iterable[Record], session: str) -> Iterator[Entry]:
    """Each message to the agent, a heartbeat included, starts a shift. A turn that only answers is one step."""
    calls: dict[str, Entry] = {}
    turn, worked = 0, False
    for number, event in events:
        message = event.get("message")
        if event.get("type") != "message" or not isinstance(message, dict):
            continue
        role = message.get("role")
        if role == "toolResult":
            if entry := calls.pop(str(message.get("toolCallId")), None):
                yield replace(entry, step=replace(entry.step, output=_text(message), ok=not message.get("isError")))
            continue
        yield from calls.values()
        calls = {}
        if role == "user":
            turn, worked = number, False
        elif role == "assistant":
            time, shift, cost = moment(event.get("timestamp")), (session, turn), _cost(message)
            parts = _parts(message, "toolCall")
            for part in parts:
                step = Step(str(part.get("name")), part.get("arguments"), None, time, shift)
                calls[str(part.get("id"))] = Entry(number, step, cost=cost / len(parts))
            worked = worked or bool(parts)
            if not worked and (reply := _text(message)):
                yield Entry(number, Step("reply", reply, None, time, shift), cost=cost)
    yield from calls.values()


def read_folder(folder: Path, warn: Warn) -> Iterator[Entry]:
    """Every agent's sessions under OpenClaw's home, an agent's folder or a folder of sessions."""
    count = 0
    for home in sorted(folder.glob("agents/*")) or [folder]:
        for entry in _read_agent(home, warn):
            count += 1
            yield replace(entry, number=count, agent=home.name)


def read_store(path: Path, warn: Warn) -> Iterator[Entry]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            order = "SELECT session_id FROM transcript_events GROUP BY session_id ORDER BY min(created_at)"
            for (session,) in db.execute(order).fetchall():
                rows = db.execute("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", [session])
                events = records(((row["seq"], _event(row)) for row in rows), f"session {session}", warn)
                for entry in read_session(events, session):
                    yield replace(entry, place=f"session {session[:8]}, event {entry.number}")
    except sqlite3.Error as error:
        raise SolventError(
            f"{path} cannot be read as OpenClaw's sessions: {error}.", f"Give agents/NAME/agent/{STORE}."
        ) from error


def _read_agent(home: Path, warn: Warn) -> Iterator[Entry]:
    # A reset or deleted session keeps its file, under a longer name.
    files = [
        path
        for pattern in ("*.jsonl", "*.jsonl.reset.*", "*.jsonl.deleted.*")
        for path in (*home.glob(pattern), *home.glob(f"sessions/{pattern}"))
        if path.is_file() and path.suffix != ".zst"
    ]
    headers = {path: next(read_records(path, lambda _: None), (0, {}))[1] for path in files}
    for path in sorted(files, key=lambda path: (str(headers[path].get("timestamp")), path)):
        for entry in read_session(read_records(path, warn), path.name):
            yield replace(entry, place=f"{path.name}, line {entry.number}")
    for store in (home / STORE, home / "agent" / STORE):
        if store.is_file():
            yield from read_store(store, warn)


def _event(row: sqlite3.Row) -> str:
    if row["event_json"] is not None:
        return str(row["event_json"])
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        data = zstd.ZstdDecompressor().decompress(row["event_zstd"], row["event_utf8_bytes"] or -1)
        return data.decode(errors="replace")
    except zstd.ZstdError as error:
        return str(error)  # Not JSON, so it is named and skipped like any other damaged line.


def _parts(message: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = message.get("content")
    parts = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    return [part for part in parts if isinstance(part, dict) and part.get("type") == kind]


def _text(message: dict[str, Any]) -> str:
    return "\n".join(str(part.get("text", "")) for part in _parts(message, "text"))


def _cost(message: dict[str, Any]) -> float:
    match message:
        case {"usage": {"cost": {"total": int(total) | float(total)}}} if 0 < total < 1e6:
            return total
    return 0
