"""The `form_messages` table. The reader passes a person's message to the agent, and the rest waits for the owner."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING

from solvent.core.addresses import ADDRESS
from solvent.core.errors import SolventError
from solvent.core.text import clip, printable, untrusted
from solvent.gate import news
from solvent.store.venture import Venture
from solvent.storefront import catalog
from solvent.storefront.events import FormReceived

if TYPE_CHECKING:
    from solvent.storefront.server.form_posts import StoreForm

MOST_STORED_A_DAY, MOST_WAKES_A_DAY = 1000, 3


@dataclass(frozen=True)
class FormMessage:
    id: int
    seq: int
    at: datetime
    site: str
    sender: str
    """The first address that was typed, which proves nothing."""
    digest: str
    state: str


def store(venture: Venture, posted: "StoreForm") -> bool:
    """Whether it is stored. The same text is kept once a day."""
    text = clip(printable(posted.text), 200_000)
    digest = sha256(f"{posted.site} {text}".encode()).hexdigest()
    sender = next((it for word in text.lower().split() if ADDRESS.fullmatch(it := word.strip("<>(),;."))), "")
    with venture.store.write():
        today = venture.store.column(str, "SELECT digest FROM form_messages WHERE at >= ?", venture.midnight())
        if digest in today:
            return True
        if len(today) >= MOST_STORED_A_DAY or posted.site not in catalog.sites(venture):
            return False
        seq = venture.log.append(FormReceived(site=posted.site), body=text)
        row = {"site": posted.site, "sender": sender, "digest": digest, "state": "new"}
        venture.store.add("form_messages", seq=seq, at=venture.now(), **row)
    return True


def in_state(venture: Venture, state: str) -> list[FormMessage]:
    return venture.store.rows(FormMessage, "SELECT * FROM form_messages WHERE state = ? ORDER BY id", state)


def with_sender(venture: Venture) -> list[FormMessage]:
    return venture.store.rows(FormMessage, "SELECT * FROM form_messages WHERE sender <> '' ORDER BY id")


def total(venture: Venture, site: str) -> int:
    return int(venture.store.value("SELECT COUNT(*) FROM form_messages WHERE site = ?", site))


def sorted_today(venture: Venture) -> int:
    sql = "SELECT COUNT(*) FROM form_messages WHERE at >= ? AND state <> 'new'"
    return int(venture.store.value(sql, venture.midnight()))


def text_of(venture: Venture, message: FormMessage) -> str:
    event = venture.log.event(message.seq)
    return venture.log.body(event.body if event else None)


def settle(venture: Venture, number: int, state: str, *, was: str) -> None:
    with venture.store.write():
        message = venture.store.row(FormMessage, "SELECT * FROM form_messages WHERE id = ? AND state = ?", number, was)
        if message is None:
            raise SolventError(f"Form message {number} does not wait.")
        wake = "a form" if was == "held" or sorted_today(venture) < MOST_WAKES_A_DAY else None
        venture.store.update("form_messages", number, state=state)
        if state == "given":
            said = untrusted(f"From: {message.sender}\nSubject: Form\n{clip(text_of(venture, message), 6000)}")
            text = f"Form message {number} came from the site {message.site}. Its address proves nothing.\n{said}"
            news.post(venture, venture.settings.lead, text, wake=wake, waiting="buyer" if was == "held" else "")
