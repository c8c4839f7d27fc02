"""Erasing a person from the database. What is theirs goes whole, and any other text loses only them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from solvent.books import orders
from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT, Event
from solvent.gate import alerts, requests
from solvent.ops.erase.person import Person, parsed
from solvent.store.database import Row
from solvent.store.log import ERASED
from solvent.store.venture import Venture
from solvent.venture import shifts

_IMPERSONAL = frozenset(
    """head migrations postings balances totals usage holds agents chores tokens workers news skill_uses tallies
    sent_texts sent_text_keys sieves observations events bodies""".split()  # noqa: SIM905
)
_STRUCTURE = frozenset(
    """key hash digest mailbox fingerprint payment body file state kind mark stage verdict outcome action agent author
    added_by holder model day dataset currency place""".split()  # noqa: SIM905
)
"""Columns that hold Solvent's own words, which a careless --also must not change."""
_SENT = "mail.send"


def _suspects(venture: Venture, person: Person, sql: str) -> Iterator[tuple[Any, str]]:
    """Of the keys and texts that `sql` selects, those that may name them. Inside a transaction."""
    for page in venture.store.connection.pages(sql, 200):
        if person.may_be_in(text for _, text in page):
            yield from ((key, text) for key, text in page if person.may_be_in([text]))


def require_settled(venture: Venture, person: Person) -> None:
    """Looking an outcome up needs the address."""
    for row in venture.store.all("SELECT id, args FROM actions WHERE state IN ('started', 'unknown')"):
        if person.without(row["args"]) != row["args"]:
            raise SolventError(
                f"The outcome of action {row['id']}, which names them, is unknown.",
                f"Settle it first: `solvent resolve {row['id']} --happened` or `--did-not-happen`.",
            )


def withdraw_requests(venture: Venture, person: Person) -> None:
    for request in requests.in_state(venture, "pending", "approved"):
        if person.is_in(request.card) or person.without(request.args) != request.args:
            requests.withdraw(venture, request, "void", "it names a person whose data the owner erased.")


def mail_of(venture: Venture, person: Person) -> list[Row]:
    """With the bounces of mail to them, which enclose it."""
    marks = ", ".join("?" * len(person.spellings))
    theirs = venture.store.all(f"SELECT * FROM mail_received WHERE sender IN ({marks})", *person.spellings)
    bounces = venture.store.all(
        "SELECT mail_received.*, content FROM mail_received JOIN events USING (seq) JOIN bodies ON body = bodies.hash "
        "WHERE mail_received.kind = 'bounce' "
        f"AND thread IN (SELECT thread FROM mail_sent WHERE recipient IN ({marks}))",
        *person.spellings,
    )
    return theirs + [row for row in bounces if person.has_address(row["content"] or "")]


def _mail_to(venture: Venture, person: Person, table: str) -> list[Row]:
    sql = f"SELECT id, frozen FROM {table} WHERE {'name' if table == 'actions' else 'action'} = '{_SENT}'"
    return [row for row in venture.store.all(sql) if person.has_address(row["frozen"]["to"])]


def attached_for_them_alone(venture: Venture, person: Person) -> set[str]:
    """The hashes of frozen files. One that others were sent too, such as the product, is not theirs."""
    theirs, others = set[str](), ["SELECT CAST(files AS TEXT) AS held FROM submissions"]
    for table in ("actions", "requests"):
        mails = _mail_to(venture, person, table)
        theirs |= {file["hash"] for mail in mails for file in mail["frozen"]["files"].values()}
        ids = ", ".join(["0", *(str(mail["id"]) for mail in mails)])
        others.append(f"SELECT CAST(frozen AS TEXT) FROM {table} WHERE id NOT IN ({ids})")
    sql = f"SELECT 1 FROM ({' UNION ALL '.join(others)}) AS kept WHERE held LIKE ? LIMIT 1"
    return {digest for digest in theirs if not venture.store.one(sql, f"%{digest}%")}


def bodies_of(venture: Venture, person: Person, mails: Sequence[Row]) -> tuple[set[str], set[str]]:
    """Of those that name them: their own, with the screenshots that came with any, and then other people's."""
    with venture.store.read():
        suspects = _suspects(venture, person, "SELECT hash, content FROM bodies WHERE content IS NOT NULL")
        found = {digest for digest, content in suspects if person.is_in(content)}
        shots = venture.store.all("SELECT body, data FROM events WHERE kind = 'tool.finished' AND data LIKE '%png%'")
        theirs = {json.loads(row["data"]).get("png") for row in shots if row["body"] in found} - {None}
        theirs |= {event.body for event in _their_events(venture, person, mails) if event.body in found}
        return theirs, found - theirs


def _their_events(venture: Venture, person: Person, mails: Sequence[Row]) -> Iterator[Event]:
    """Their mail and the news of it, mail to them and its cards, and their orders."""
    log, numbers = venture.log, {str(mail["id"]) for mail in mails}
    yield from filter(None, (log.event(mail["seq"]) for mail in mails))
    sent, asked = ({row["id"] for row in _mail_to(venture, person, table)} for table in ("actions", "requests"))
    for event in log.scan(kinds=("action.started", "request.opened", alerts.ALERT, "order.placed", "news.posted")):
        if event.kind == "order.placed":
            is_theirs = person.has_address(log.body(event.body).partition(" ")[0])
        elif event.kind == "news.posted":
            notice = re.match(r"Mail (\d+) \(", log.body(event.body)) if event.actor == SOLVENT else None
            is_theirs = notice is not None and notice[1] in numbers
        else:
            is_theirs = (
                event.data["id"] in sent if event.kind == "action.started" else event.data.get("request") in asked
            )
        if is_theirs:
            yield event


def rewritten(venture: Venture, person: Person, bodies: Collection[str]) -> Iterator[tuple[str, str]]:
    for digest in sorted(bodies):
        text = venture.log.body(digest)
        with suppress(RecursionError):  # anyone can write brackets
            text = _without_letters(person, text)
        yield digest, person.without(text)


def _without_letters(person: Person, value: Any) -> Any:
    """A mail to them also stands in the tool call that sent it, as JSON within JSON."""
    if isinstance(value, str) and (inner := parsed(value)):
        return value if (new := _without_letters(person, inner)) == inner else json.dumps(new)
    if isinstance(value, str) and "\n" in value:  # a provider's own form of a reply follows a line that names it
        return "\n".join(_without_letters(person, line) for line in value.split("\n"))
    if isinstance(value, list):
        return [_without_letters(person, item) for item in value]
    if not isinstance(value, dict):
        return value
    letter = isinstance(value.get("to"), str) and person.has_address(value["to"])
    return {
        key: ERASED if letter and key in ("to", "subject", "body") else _without_letters(person, item)
        for key, item in value.items()
    }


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
        tables = sorted(set(venture.store.connection.tables()) - _IMPERSONAL)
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


def erase_rows(venture: Venture, person: Person, found: list[tuple[str, Row]], mails: Sequence[Row]) -> None:
    """Inside `store.write()`. Mail goes whole, and other text loses only the part that is theirs."""
    store = venture.store
    for table in ("actions", "requests"):
        for row in _mail_to(venture, person, table):
            blank = dict.fromkeys(("to", "subject", "body"), ERASED)
            card = {"card": ERASED} if table == "requests" else {}
            frozen = {**row["frozen"], "to": ERASED, "files": {}}
            store.update(table, row["id"], args=blank, frozen=frozen, result=ERASED, **card)
    for address in person.spellings:
        orders.erase(venture, address)
        store.run("UPDATE mail_sent SET subject = ? WHERE recipient = ?", ERASED, address)
    for mail in mails:
        store.update("mail_received", mail["id"], subject=ERASED, message_id=ERASED, path=None)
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
