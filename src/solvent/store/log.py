"""The append-only, hash-chained record of a venture."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import chain
from typing import Any

from solvent.core.clock import Clock, stamp
from solvent.core.events import DECLARED, Event, Payload, Standing
from solvent.store.database import Row, Store
from solvent.store.events import PersonErased

Kinds = Sequence[type[Payload] | str]
ERASED = "[erased]"
_CHAINED = ("seq", "at", "kind", "actor", "standing", "shift", "data", "body")
_LINKED = "%s" + "\x1f%s" * len(_CHAINED)
_PAGE = 2000
_REWRITES = (
    "SELECT body, content FROM events JOIN bodies ON body = bodies.hash WHERE kind = ? AND content <> '' ORDER BY seq"
)


class Log:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def append(
        self,
        payload: Payload,
        more: Mapping[str, Any] | None = None,
        *,
        actor: str | None = None,
        standing: Standing | None = None,
        shift: int | None = None,
        body: str | None = None,
    ) -> int:
        """Gives the event's number. Update the tables that screens read in the same `store.write()`.

        `more` is stored beside the payload: a receipt's own facts, or an entry's postings.
        """
        store = self._store
        if DECLARED.get(payload.KIND) is not type(payload):
            raise TypeError(f"{type(payload).__name__} does not declare a kind of event.")
        with store.write():
            last, previous = self.head()
            row = (
                *(last + 1, stamp(self._clock.now()), payload.KIND, store.clean(actor or payload.ACTOR)),
                *(standing or payload.STANDING, shift, store.encode({**(more or {}), **payload.stored()})),
                None if body is None else self.keep(body),
            )
            link = _link(previous, row)
            # Past `Store`'s cleaning, which must not touch what has been hashed.
            store.connection.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, link))
            store.connection.execute("UPDATE head SET seq = ?, hash = ?", (last + 1, link))
        return last + 1

    def keep(self, body: str) -> str:
        """Stores a text once, and gives its hash. Inside `store.write()`."""
        content = self._store.clean(body)
        digest = sha256(content.encode()).hexdigest()
        self._store.connection.execute(
            "INSERT INTO bodies VALUES (?, ?) "
            "ON CONFLICT (hash) DO UPDATE SET content = excluded.content "
            "WHERE bodies.content IS NULL OR bodies.content <> excluded.content",
            (digest, content),
        )
        return digest

    def rewrite(self, texts: Iterable[tuple[str, str]]) -> str:
        """Gives these bodies new text. Inside the `store.write()` that logs the result as `PersonErased`'s body."""
        hashes = {}
        for digest, text in texts:
            content = self._store.clean(text)
            self._store.connection.execute("UPDATE bodies SET content = ? WHERE hash = ?", (content, digest))
            hashes[digest] = sha256(content.encode()).hexdigest()
        return json.dumps(hashes)

    def body(self, digest: str | None) -> str:
        if digest is None:
            return ""
        content: str | None = self._store.value("SELECT content FROM bodies WHERE hash = ?", digest)
        return ERASED if content is None else content

    def head(self) -> tuple[int, str]:
        return self._store.pairs(int, str, "SELECT seq, hash FROM head").popitem()

    def event(self, seq: int) -> Event | None:
        return next(iter(self.events(after=seq - 1, before=seq + 1)), None)

    def events(
        self,
        *,
        after: int = 0,
        before: int | None = None,
        kinds: Kinds = (),
        shift: int | None = None,
        first: int | None = None,
        last: int | None = None,
    ) -> list[Event]:
        """In order. `first` and `last` keep only that many from either end."""
        tests: list[tuple[str, Sequence[Any]]] = [("seq > ?", [after])]
        if before is not None:
            tests.append(("seq < ?", [before]))
        if shift is not None:
            tests.append(("shift = ?", [shift]))
        if kinds := [kind if isinstance(kind, str) else kind.KIND for kind in kinds]:
            # Within one shift the index on shifts is far the narrower, so keep SQLite off the other.
            tests.append((f"kind{' || ' + repr('') if shift else ''} IN ({', '.join('?' * len(kinds))})", kinds))
        rows = self._store.all(
            f"SELECT * FROM events WHERE {' AND '.join(test for test, _ in tests)} ORDER BY seq"
            + (f" DESC LIMIT {last:d}" if last is not None else f" LIMIT {first:d}" if first is not None else ""),
            *(value for _, values in tests for value in values),
        )
        return [to_event(row) for row in (rows if last is None else reversed(rows))]

    def scan(self, *, after: int = 0, kinds: Kinds = (), shift: int | None = None) -> Iterator[Event]:
        """Any number of events, in flat memory."""
        while page := self.events(after=after, kinds=kinds, shift=shift, first=_PAGE):
            yield from page
            after = page[-1].seq

    def kinds(self) -> list[str]:
        """Every kind in the log. Quick, since it hops along the index."""
        sql = (
            "WITH RECURSIVE hops (kind) AS (SELECT MIN(kind) FROM events UNION ALL "
            "SELECT (SELECT MIN(kind) FROM events WHERE kind > hops.kind) FROM hops WHERE kind IS NOT NULL) "
            "SELECT kind FROM hops WHERE kind IS NOT NULL"
        )
        return self._store.column(str, sql)

    def seq_at(self, moment: datetime) -> int:
        """The number of the last event before `moment`, or 0."""
        sql = "SELECT seq FROM events WHERE at < ? ORDER BY at DESC, seq DESC LIMIT 1"
        return self._store.value(sql, moment) or 0

    def faults(self) -> Iterator[str]:
        """Every sign that an event or a body was edited, removed or reordered. Inside `store.read()`."""
        seq, previous = 0, ""
        for row in self._rows(f"SELECT {', '.join(_CHAINED)}, hash FROM events ORDER BY seq", _PAGE):
            if row[0] != seq + 1:
                yield f"Events {seq + 1} to {row[0] - 1} are missing."
            elif _link(previous, row[:-1]) != row[-1]:
                yield f"Event {row[0]} was edited or moved."
            seq, previous = row[0], row[-1]
        if (seq, previous) != self.head():
            yield f"The log ends at event {seq}, but its recorded head is event {self.head()[0]}."
        yield from self._body_faults()

    def _body_faults(self) -> Iterator[str]:
        # In order, so that the two are merged. Looking each one up takes four times as long.
        lost = "SELECT body FROM events WHERE body <> '' EXCEPT SELECT hash FROM bodies ORDER BY 1"
        if missing := set(self._store.column(str, lost)):
            cited = self._rows("SELECT seq, body FROM events ORDER BY seq", _PAGE)
            yield from (f"The body of event {seq} is missing." for seq, digest in cited if digest in missing)
        rewritten: dict[str, str] = {}
        for digest, content in self._store.pairs(str, str, _REWRITES, PersonErased.KIND).items():
            if sha256(content.encode()).hexdigest() == digest:
                rewritten |= json.loads(content)
        for digest, content in self._rows("SELECT hash, content FROM bodies WHERE content IS NOT NULL", 200):
            if sha256(str(content).encode()).hexdigest() not in (digest, rewritten.get(digest)):
                yield f"The body {digest[:12]} was edited."

    def _rows(self, sql: str, size: int) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(self._store.connection.pages(sql, size))


def to_event(row: Row) -> Event:
    return Event(**{**row, "at": datetime.fromisoformat(row["at"]), "data": json.loads(row["data"])})


def _link(previous: str, fields: Sequence[Any]) -> str:
    return sha256((_LINKED % (previous, *fields)).encode()).hexdigest()
