"""Turns receipts into the marks that the funnel counts: one for each person or place in a stage."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Literal
from urllib.parse import urlsplit

from solvent.books import orders
from solvent.connectors.mail.settings import MailSettings
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Event
from solvent.core.text import line
from solvent.evidence.funnel import StageName
from solvent.screening import repeats
from solvent.store.database import Row
from solvent.store.venture import Venture

State = Literal["observed", "reported", "confirmed", "rejected"]
KINDS = ("action.done", "site.live", "mail.received", "order.placed")
_CURSOR = "funnel_seq"


@dataclass(frozen=True)
class Mark:
    id: int
    stage: StageName
    what: str
    at: datetime
    state: State


def _key(party: str) -> str:
    return sha256(party.lower().removeprefix("www.").encode()).hexdigest()[:32]


def _state(venture: Venture, stage: StageName, party: str) -> State | None:
    state: State | None = venture.store.value("SELECT state FROM marks WHERE key = ? AND stage = ?", _key(party), stage)
    return state


def reach(venture: Venture, stage: StageName, party: str, what: str, at: datetime, *, sure: bool = True) -> None:
    """Inside `store.write()`. Not `sure` leaves it for the owner or a payment to confirm."""
    store, was = venture.store, _state(venture, stage, party)
    if was is None:
        state = "observed" if sure else "confirmed" if orders.is_customer(venture, party) else "reported"
        body = venture.log.keep(line(what, 300))
        store.insert("marks", id=store.next_id("marks"), stage=stage, key=_key(party), body=body, at=at, state=state)
    elif was == "reported" and sure:
        sql = "UPDATE marks SET state = 'observed', decided_at = ? WHERE key = ? AND stage = ?"
        store.run(sql, at, _key(party), stage)


def catch_up(venture: Venture) -> None:
    """Takes in the receipts since last time. With none, it is two reads and no write."""
    store = venture.store
    while _unread(venture, 1):
        with store.write():
            for event in (events := _unread(venture, 500)):
                first = store.next_id("marks")
                _take_in(venture, event)
                if store.next_id("marks") > first:
                    store.run("UPDATE marks SET agent = ? WHERE id >= ?", _earner(venture, event), first)
            if events:
                store.put(_CURSOR, events[-1].seq)


def _unread(venture: Venture, most: int) -> list[Event]:
    return venture.log.events(after=venture.store.get(_CURSOR, 0), kinds=KINDS, first=most)


def _take_in(venture: Venture, event: Event) -> None:
    if event.kind == "mail.received":
        _received(venture, event)
    elif event.kind == "order.placed":
        _paid(venture, event)
    elif event.kind == "site.live":
        reach(venture, "exposure", f"site {event.data['site']}", f"{event.data['url']} is live", event.at)
    elif take := _BY_ACTION.get(event.data.get("action", "")):
        take(venture, event)


def _earner(venture: Venture, event: Event) -> str | None:
    """The agent whose action made the receipt, or whose mail it answers."""
    if event.kind == "mail.received":
        sql = "SELECT agent FROM mail_sent WHERE id = (SELECT thread FROM mail_received WHERE id = ?)"
        return venture.store.value(sql, event.data["mail"]) or venture.settings.lead
    action = _of_action(venture, event, "actions") if event.kind == "action.done" else None
    return action["agent"] if action else None


def earned_by(venture: Venture, agent: str) -> int:
    """The people and places that this agent has brought to a stage. A post that nobody has seen is not among them."""
    sql = "SELECT COUNT(*) FROM marks WHERE agent = ? AND state <> 'rejected' AND (state, stage) <> (?, ?)"
    return int(venture.store.value(sql, agent, "reported", "exposure"))


def _of_action(venture: Venture, event: Event, table: str, column: str = "id") -> Row | None:
    return venture.store.one(f"SELECT * FROM {table} WHERE {column} = ?", event.data["id"])


def _deployed(venture: Venture, event: Event) -> None:
    action = _of_action(venture, event, "actions")
    if site := action and venture.store.one("SELECT * FROM sites WHERE name = ?", action["args"]["name"]):
        reach(venture, "preparation", f"site {site['name']}", f"{site['url']} was deployed", event.at)
        if site["live_at"]:
            reach(venture, "exposure", f"site {site['name']}", f"{site['url']} is live", site["live_at"])


def _pushed(venture: Venture, event: Event) -> None:
    if push := _of_action(venture, event, "pushes", "action"):
        reach(venture, "preparation", f"repo {push['name']}", f"{push['url']} was pushed", event.at)
        if push["public"]:
            reach(venture, "exposure", f"repo {push['name']}", f"{push['url']} is public", event.at)


def _linked(venture: Venture, event: Event) -> None:
    if link := venture.store.one("SELECT name FROM links WHERE key = ? AND live = 1", event.data.get("link")):
        reach(venture, "preparation", f"link {link['name']}", f"A payment link for {link['name']}", event.at)


def _posted(venture: Venture, event: Event) -> None:
    """The site took it. Whether anybody can see it takes judgement."""
    action = _of_action(venture, event, "actions")
    if action and event.data.get("status", 0) < 400 and repeats.is_post(action["args"]["text"]):
        host = urlsplit(action["args"]["url"]).hostname or ""
        reach(venture, "exposure", host, f"A post to {host}: {action['args']['text']}", event.at, sure=False)


def _sent(venture: Venture, event: Event) -> None:
    sent, action = _of_action(venture, event, "mail_sent"), _of_action(venture, event, "actions")
    settings = venture.settings
    own = {
        address.lower()
        for address in (settings.seller.email, settings.find(MailSettings) and settings.find(MailSettings).address)
        if address
    }
    if not (sent and action) or sent["delivers"] or sent["recipient"] in own:
        return
    to, what = sent["recipient"], f"Mail to {sent['recipient']}: {sent['subject']}"
    if sent["answers"] is None or _state(venture, "signal", to):
        reach(venture, "contact", to, what, event.at)
    if venture.store.one("SELECT id FROM mail_received WHERE sender = ? AND kind = 'person' AND at <= ?", to, event.at):
        links = venture.store.all("SELECT url FROM links WHERE live = 1")
        if any(link["url"] in action["args"].get("body", "") for link in links):
            reach(venture, "proposal", to, what, event.at, sure=False)


def _received(venture: Venture, event: Event) -> None:
    """A stranger's mail is mostly spam, so it counts only once an agent cites it in a claim."""
    store = venture.store
    got = store.one("SELECT * FROM mail_received WHERE id = ?", event.data["mail"])
    if got is None:
        return
    asked = got["thread"] and store.value("SELECT recipient FROM mail_sent WHERE id = ?", got["thread"])
    if got["kind"] == "bounce" and asked and not _state(venture, "signal", asked):
        store.run("UPDATE marks SET state = 'rejected' WHERE key = ? AND stage = 'contact'", _key(asked))
    elif got["kind"] == "person" and not got["suspect"] and (asked or _state(venture, "contact", got["sender"])):
        reach(venture, "signal", got["sender"], f"Mail from {got['sender']}: {got['subject']}", event.at, sure=False)


def _paid(venture: Venture, event: Event) -> None:
    if event.data["live"]:
        sql = "UPDATE marks SET state = 'confirmed', decided_at = ? WHERE key = ? AND state = 'reported'"
        venture.store.run(sql, event.at, _key(orders.get(venture, event.data["order"]).email))


_BY_ACTION = {
    "site.deploy": _deployed,
    "repo.push": _pushed,
    "pay.link": _linked,
    "web.write": _posted,
    "mail.send": _sent,
}


def _mark(venture: Venture, row: Row) -> Mark:
    return Mark(row["id"], row["stage"], venture.log.body(row["body"]), row["at"], row["state"])


def latest(venture: Venture, limit: int, stage: StageName | None = None, state: State | None = None) -> list[Mark]:
    """The newest first."""
    sql = "SELECT * FROM marks WHERE stage LIKE ? AND state LIKE ? ORDER BY id DESC LIMIT ?"
    return [_mark(venture, row) for row in venture.store.all(sql, stage or "%", state or "%", limit)]


def rule(venture: Venture, mark_id: int, state: Literal["confirmed", "rejected"], why: str, via: str) -> Mark:
    """The owner's judgement, which a later one may replace."""
    store = venture.store
    with store.write():
        row = store.one("SELECT * FROM marks WHERE id = ?", mark_id) if 0 < mark_id < 2**63 else None
        if row is None:
            raise SolventError(f"The funnel has no mark {mark_id}.", "`solvent funnel --all` lists them.")
        if row["state"] != state:
            decided_at = venture.now() if row["state"] == "reported" else row["decided_at"]
            store.update("marks", mark_id, state=state, decided_at=decided_at)
            data = {"mark": mark_id, "stage": row["stage"], "via": via, "intervention": True}
            venture.log.append(f"funnel.{state}", data, actor=OWNER, standing="confirmed", body=why or None)
        return _mark(venture, {**row, "state": state})


def bodies(venture: Venture) -> list[str]:
    """The hashes of the marks' texts, which pruning must keep."""
    return venture.store.column(str, "SELECT body FROM marks")
