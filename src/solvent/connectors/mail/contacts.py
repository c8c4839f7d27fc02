"""Who may be written to."""

from dataclasses import astuple, dataclass
from datetime import datetime

from solvent.books import orders
from solvent.connectors.mail import messages, private_hosts
from solvent.connectors.mail.events import Mark, Marked, Unmarked
from solvent.core import addresses
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.incoming import typed
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Marking:
    mailbox: str
    """A hash, so that an opt-out outlives the erasure of the address."""
    mark: Mark
    address: str
    at: datetime


def markings(venture: Venture) -> list[Marking]:
    return venture.store.rows(Marking, "SELECT * FROM mail_marks ORDER BY at, address")


def add(venture: Venture, marking: Marking) -> bool:
    """Returns whether it is new. Nothing is logged."""
    sql = "INSERT INTO mail_marks VALUES (?, ?, ?, ?) ON CONFLICT (mailbox, mark) DO NOTHING RETURNING mark"
    return bool(venture.store.value(sql, *astuple(marking)))


def marks(venture: Venture, address: str) -> list[str]:
    return venture.store.column(str, "SELECT mark FROM mail_marks WHERE mailbox = ?", addresses.mailbox(address))


def mark(venture: Venture, address: str, as_: Mark, *, by: str = SOLVENT) -> None:
    with venture.store.write():
        if add(venture, Marking(addresses.mailbox(address), as_, address, venture.now())):
            venture.log.append(Marked(mark=as_, intervention=by == OWNER), actor=by, body=address)


def unmark(venture: Venture, address: str, *, why: str, only: Mark | None = None, by: str = OWNER) -> list[str]:
    """Returns the marks that were lifted."""
    with venture.store.write():
        if lifted := sorted(it for it in marks(venture, address) if only in (None, it)):
            rows = [(addresses.mailbox(address), it) for it in lifted]
            venture.store.run_many("DELETE FROM mail_marks WHERE mailbox = ? AND mark = ?", rows)
            venture.log.append(Unmarked(marks=lifted, intervention=by == OWNER), actor=by, body=f"{address}: {why}")
    return lifted


def is_cold(venture: Venture, address: str) -> bool:
    """Whether they neither wrote nor paid. A mail that failed the sender check could be anyone's, so it is ignored."""
    wrote = any(mail.is_genuine for mail in messages.received_from(venture, address))
    return not wrote and not orders.is_customer(venture, address)


def require_reachable(venture: Venture, address: str, *, delivering: bool) -> None:
    """`delivering` is for what this very address paid for, which an opt-out does not forfeit."""
    marked = marks(venture, address)
    if "opt-out" in marked and not delivering:
        raise SolventError(f"{address} has opted out.", "Do not write to them again.")
    if "bounced" in marked:
        raise SolventError(f"Mail to {address} bounced: there is no such mailbox.", "Find another address.")


def may_be_private(venture: Venture, address: str) -> bool:
    """Whether it is a stranger at a host of personal mailboxes, whom neither the owner nor a form has named."""
    is_stranger = private_hosts.is_private(address) and is_cold(venture, address)
    return is_stranger and "business" not in marks(venture, address) and not typed.form_of(venture, address)
