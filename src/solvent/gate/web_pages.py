"""How the rest of Solvent reads web pages under the owner's rules, without importing the web connector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

from solvent.core.errors import SolventError
from solvent.core.features import Part
from solvent.store.venture import Venture


@dataclass(frozen=True)
class KeptPage:
    """A page as Solvent fetched it."""

    seq: int
    """The event that records the request."""
    url: str
    final_url: str
    status: int
    fetched_at: datetime
    body: str
    """The hash of its readable text, for `Log.body`."""


class WebPages(Part, ABC):
    FILE = "fetcher"

    @abstractmethod
    def address(self, written: str) -> str:
        """The URL as kept pages spell it. Raises SolventError if it is not a web address."""

    @abstractmethod
    def kept(self, venture: Venture, url: str) -> KeptPage | None:
        """The latest copy of the page that was asked for, or found, at this address."""

    @abstractmethod
    def download(self, venture: Venture, url: str, actor: str, limit: int) -> tuple[int, bytes]:
        """The status and at most `limit` bytes, which are not kept. Raises SolventError if no answer comes."""


def of(venture: Venture) -> WebPages:
    if found := venture.parts(WebPages):  # type: ignore[type-abstract]
        return found[0]
    raise SolventError("Web pages cannot be read without the web connector.")
