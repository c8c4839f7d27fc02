"""Where payments, mail and the storefront meet to serve a buyer. Each lists its part in its `buyers.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solvent.core.features import Part
from solvent.memory.snapshots import Manifest
from solvent.sites.buyer_page import BuyerPage, Paid
from solvent.store.venture import Venture


class Seller(Part, ABC):
    """Knows who has bought what. `checkout` and `key` are a stranger's words."""

    FILE = "buyers"

    @abstractmethod
    def sites(self, venture: Venture) -> set[str]:
        """Those to which buyers return. They must answer, deployed or not."""

    @abstractmethod
    def page(self, venture: Venture, checkout: str, key: str, *, may_ask: bool) -> BuyerPage:
        """`may_ask` lets it spend a request to the payment service."""

    @abstractmethod
    def download(self, venture: Venture, checkout: str, key: str, *, taken: bool) -> tuple[str, Path] | None:
        """The file's name and place, if they may have it."""

    @abstractmethod
    def send_again(self, venture: Venture, checkout: str) -> str:
        """Gives a sentence for the buyer."""

    @abstractmethod
    def cancel(self, venture: Venture, checkout: str) -> str:
        """Gives a sentence for the buyer."""

    @abstractmethod
    def paid(self, venture: Venture, checkouts: Sequence[str]) -> list[Paid]: ...

    @abstractmethod
    def footnote(self, venture: Venture, address: str) -> str:
        """What every mail to this address must say."""


@dataclass(frozen=True)
class Letter:
    """A mail in Solvent's own words, about what somebody bought."""

    key: str
    """The same for every try."""
    to: str
    subject: str
    body: str
    files: Manifest = field(default_factory=dict)
    delivers: int | None = None
    """The order that it closes."""
    live: bool = True
    """Anyone can make a test payment with any address, so mail about one asks as an agent's would."""
    despite_opt_out: bool = True


class Mailer(Part, ABC):
    FILE = "buyers"

    largest: int
    """Bytes that can be attached."""

    @abstractmethod
    def obstacle(self, venture: Venture) -> str:
        """Why it can send nothing, if it cannot."""

    @abstractmethod
    def send(self, venture: Venture, letter: Letter) -> bool:
        """Safe to repeat. Raises SolventError unless the letter is dealt with. False if it waits for the owner."""


def seller(venture: Venture) -> Seller | None:
    kind: Any = Seller
    return next(iter(venture.parts(kind)), None)


def mailer(venture: Venture) -> Mailer | None:
    kind: Any = Mailer
    return next(iter(venture.parts(kind)), None)
