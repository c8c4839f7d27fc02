"""The letters that buyers are owed. Each is queued in the transaction of its cause, so that no crash loses one."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

from solvent.connectors.stripe.events import LetterQueued
from solvent.store.venture import Venture

Kind = Literal["bought", "again", "renewed", "failed", "cancelled", "suspended", "resumed", "closed"]


@dataclass(frozen=True)
class Queued:
    id: int
    key: str
    checkout: int
    """The purchase."""
    kind: Kind
    queued_at: datetime
    waiting: bool
    error: str


def add(venture: Venture, purchase: int, kind: Kind) -> None:
    with venture.store.write():
        if not any(it.waiting and it.kind == kind for it in of_purchase(venture, purchase)):
            letter = {"checkout": purchase, "kind": kind, "queued_at": venture.now(), "waiting": True, "error": ""}
            venture.store.add("buyer_letters", key=uuid4().hex, **letter)
        venture.log.append(LetterQueued(purchase=purchase))


def waiting(venture: Venture) -> list[Queued]:
    return venture.store.rows(Queued, "SELECT * FROM buyer_letters WHERE waiting = 1 ORDER BY id")


def of_purchase(venture: Venture, purchase: int) -> list[Queued]:
    return venture.store.rows(Queued, "SELECT * FROM buyer_letters WHERE checkout = ? ORDER BY id", purchase)


def note_try(venture: Venture, letter: Queued, *, waiting: bool, error: str = "") -> None:
    venture.store.update("buyer_letters", letter.id, waiting=waiting, error=error)
