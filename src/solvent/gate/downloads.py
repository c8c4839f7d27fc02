"""Downloads under the owner's rules for the web, for code that may not import the web connector."""

from collections.abc import Callable

from solvent.core.errors import SolventError
from solvent.core.features import Hook
from solvent.store.venture import Venture


class Downloader(Hook[Callable[[Venture, str, str, int], tuple[int, bytes]]]):
    FILE = "fetcher"


def download(venture: Venture, url: str, actor: str, limit: int) -> tuple[int, bytes]:
    """The status and the content. Raises SolventError if it is refused, gets no answer, or is over `limit` bytes."""
    if not (found := venture.parts(Downloader)):
        raise SolventError("Nothing can be downloaded without the web connector.")
    return found[0].run(venture, url, actor, limit)
