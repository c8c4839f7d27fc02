"""The `claim_watches` table: what each verdict rests on."""

from dataclasses import dataclass
from datetime import datetime

from solvent.store.venture import Venture


@dataclass(frozen=True)
class Watch:
    claim: int
    party: str = ""
    """Whom the agent said that the claim is about."""
    stamp: str | None = None
    """Of the evidence, as it was checked. None for a claim from before these were kept."""
    books: str | None = None
    """Of the books, if the verdict depends on them."""
    reading: int | None = None
    tries: int = 0
    """How often in a row the page or the reader has given no answer."""
    retry_at: datetime | None = None


def put(venture: Venture, watch: Watch) -> None:
    venture.store.run("DELETE FROM claim_watches WHERE claim = ?", watch.claim)
    venture.store.insert("claim_watches", **vars(watch))


def set_stamp(venture: Venture, claim: int, stamp: str) -> None:
    venture.store.run("UPDATE claim_watches SET stamp = ? WHERE claim = ?", stamp, claim)


def make_due(venture: Venture, reading: int) -> None:
    """The claims that rest on this reading are checked again."""
    venture.store.run("UPDATE claim_watches SET stamp = 'overruled' WHERE reading = ?", reading)


def every(venture: Venture) -> list[Watch]:
    """The newest first."""
    return venture.store.rows(Watch, "SELECT * FROM claim_watches ORDER BY claim DESC")
