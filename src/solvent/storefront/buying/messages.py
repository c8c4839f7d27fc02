"""What the storefront asks of the daemon for a buyer."""

from dataclasses import dataclass
from typing import Literal

from solvent.sites.buyer_page import BuyerPage, Paid
from solvent.storefront.messages import Message


@dataclass(frozen=True)
class Shown:
    page: BuyerPage
    apps: dict[str, str]
    """The addresses, by name, of those that the purchase opens."""


@dataclass(frozen=True)
class ShowPurchase(Message[Shown | None]):
    checkout: str
    key: str
    may_ask: bool


@dataclass(frozen=True)
class OpenDownload(Message[str]):
    """The reply is the file's name, and brings the open file. It is empty if they may not have it."""

    checkout: str
    key: str
    taken: bool


@dataclass(frozen=True)
class ChangePurchase(Message[str]):
    checkout: str
    change: Literal["cancel", "send"]


@dataclass(frozen=True)
class ListPaid(Message[list[Paid]]):
    checkouts: list[str]
