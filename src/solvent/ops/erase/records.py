"""Erasing a person from the database. What is theirs goes whole, and any other text loses only them."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from solvent.core.errors import SolventError
from solvent.gate import action_records, approvals, requests
from solvent.models.events import ToolFinished
from solvent.ops.erase.person import Person, parsed
from solvent.store.database import Row
from solvent.store.log import ERASED
from solvent.store.upkeep import OnErase
from solvent.store.venture import Venture
from solvent.venture import shifts

_THE_LOG = {"head", "events", "bodies", "migrations"}
_STRUCTURE = frozenset(
    """key hash digest mailbox fingerprint payment body file state kind mark stage verdict outcome action agent author
    added_by holder model day dataset currency place""".split()  # noqa: SIM905
)
"""Columns that hold Solvent's own words, which a careless --also must not change."""


def _suspects(venture: Venture, person: Person, sql: str) -> Iterator[tuple[Any, str]]:
    """The keys and texts, selected by `sql`, that may name the person. Call it inside a transaction."""
    for page in venture.store.connection.pages(sql, 200):
        if person.may_be_in(text for _, text in page):
            yield from ((key, text) for key, text in page if person.may_be_in([text]))


def require_settled(venture: Venture, person: Person) -> None:
    """Refuses while an action that names them has an unknown outcome, since looking it up needs the address."""
    for action in action_records.unsettled(venture):
        if person.without(action.args) != action.args:
            raise SolventError(
                f"The outcome of action {action.id}, which names them, is unknown.",
                f"Settle it first: `solvent resolve {action.id} --happened` or `--did-not-happen`.",
            )


def withdraw_requests(venture: Venture, person: Person) -> None:
    for request in requests.undone(venture):
        if person.is_in(request.card) or person.without(request.args) != request.args:
            approvals.withdraw(venture, request, "void", "it names a person whose data the owner erased.")


def bodies_of(venture: Venture, person: Person) -> tuple[set[str], set[str]]:
    """The bodies that name them, in two sets: their own with any screenshots, and other people's."""
    with venture.store.read():
        suspects = _suspects(venture, person, "SELECT hash, content FROM bodies WHERE content IS NOT NULL")
        found = {digest for digest, content in suspects if person.is_in(content)}
        sql = f"SELECT body, data FROM events WHERE kind = '{ToolFinished.KIND}' AND data LIKE '%png%'"
        results = chain.from_iterable(venture.store.connection.pages(sql, 200))
        theirs = {png for body, data in results if body in found and (png := json.loads(data).get("png"))}
        events = (event for hook in venture.parts(OnErase) for event in hook.events(venture, person))
        theirs |= {event.body for event in events if event.body in found}
        theirs |= {digest for hook in venture.parts(OnErase) for digest in hook.bodies(venture, person)}
        return theirs, found - theirs


def rewritten(venture: Venture, person: Person, bodies: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each hash, with its text as it is without them."""
    hooks = venture.parts(OnErase)

    def without_calls(value: Any) -> Any:
        """An action's arguments also stand in the tool call that made it, as JSON within JSON."""
        if isinstance(value, str) and (inner := parsed(value)):
            return value if (new := without_calls(inner)) == inner else json.dumps(new)
        if isinstance(value, str) and "\n" in value:  # a provider's own form of a reply follows a line that names it
            return "\n".join(map(without_calls, value.split("\n")))
        if isinstance(value, list):
            return [without_calls(item) for item in value]
        if not isinstance(value, dict):
            return value
        personal = {key for hook in hooks for key in hook.personal_fields(value, person)}
        return {key: ERASED if key in personal else without_calls(item) for key, item in value.items()}

    for digest in sorted(bodies):
        text = venture.log.body(digest)
        with suppress(RecursionError):  # anyone can write brackets
            text = without_calls(text)
        yield digest, person.without(text)


def end_shifts_that_read(venture: Venture, bodies: Collection[str]) -> list[int]:
    """An interrupted shift resumes from its bodies, so one that loses any starts afresh instead."""
    ended = []
    for shift in shifts.all_open(venture):
        events = venture.log.scan(shift=shift.id)
        if any(event.body in bodies or event.data.get("system") in bodies for event in events):
            shifts.end(venture, shift, "stopped", "The owner erased a person's data that it held.", shift.steps, None)
            ended.append(shift.id)
    return ended


def changes(venture: Venture, person: Person) -> list[tuple[str, Row]]:
    """Each table and row that names them, found before the transaction that holds up other writers."""
    with venture.store.read():
        impersonal = _THE_LOG.union(*(hook.impersonal for hook in venture.parts(OnErase)))
        tables = sorted(set(venture.store.connection.tables()) - impersonal)
        return [(it, row) for it in tables for row in _suspect_rows(venture, person, it) if _cleaned(person, row)]


def _suspect_rows(venture: Venture, person: Person, table: str) -> Iterator[Row]:
    if (sample := venture.store.one(f"SELECT * FROM {table} LIMIT 1")) is None:
        return
    key = next(iter(sample))
    texts = (f"COALESCE(CAST({name} AS TEXT), '')" for name in sample if name not in _STRUCTURE)
    joined = " || ' ' || ".join(["''", *texts])
    for value in dict(_suspects(venture, person, f"SELECT {key}, {joined} FROM {table}")):
        yield from venture.store.all(f"SELECT * FROM {table} WHERE {key} = ?", value)


def _cleaned(person: Person, row: Row) -> dict[str, Any]:
    texts = ((name, value) for name, value in row.items() if isinstance(value, str | list | dict))
    return {name: new for name, old in texts if name not in _STRUCTURE and (new := person.without(old)) != old}


def erase_rows(venture: Venture, person: Person, found: list[tuple[str, Row]]) -> None:
    """Inside `store.write()`. Their own rows go whole, and other text loses only the part that is theirs."""
    store = venture.store
    for hook in venture.parts(OnErase):
        hook.erase(venture, person)
    for table, row in found:
        key, value = next(iter(row.items()))  # each table's first column names the row
        for now in store.all(f"SELECT * FROM {table} WHERE {key} = ?", value):
            for column, new in _cleaned(person, now).items():
                store.run(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", new, value)


def in_the_chain(venture: Venture, person: Person) -> list[int]:
    """Events whose own small data names them. It cannot be changed."""
    with venture.store.read():
        return sorted(
            seq for seq, data in _suspects(venture, person, "SELECT seq, data FROM events") if person.is_in(data)
        )
