"""What other features need of the web connector, which they may not import."""

from collections.abc import Callable, Iterable

from solvent.core.errors import SolventError
from solvent.core.features import Hook
from solvent.store.venture import Venture


class GrantedHosts(Hook[Callable[[Venture], Iterable[str]]]):
    """The hosts to which the owner lets agents send, each by name."""


class Downloader(Hook[Callable[[Venture, str, str, int], tuple[int, bytes]]]):
    FILE = "fetcher"


def download(venture: Venture, url: str, actor: str, limit: int) -> tuple[int, bytes]:
    """The status and content, under the owner's rules. Raises SolventError for no answer, or over `limit` bytes."""
    if not (found := venture.parts(Downloader)):
        raise SolventError("Nothing can be downloaded without the web connector.")
    return found[0].run(venture, url, actor, limit)
