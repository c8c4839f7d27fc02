"""Whether the log and the books are as Solvent wrote them."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from solvent.books import ledger
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate.features import Faults
from solvent.store.venture import Venture

MOST_FAULTS = 50


def faults(venture: Venture, unchecked: Callable[[str], None] | None = None) -> list[str]:
    """`unchecked` is told of each check that could not be made. Without it, that counts as a fault."""
    with venture.store.read():
        # The books are checked against the log, which is only worth doing once the log can be believed.
        found = list(islice(of_the_record(venture), MOST_FAULTS))
        return found or list(islice(chain(ledger.faults(venture), _of_features(venture, unchecked)), MOST_FAULTS))


def of_the_record(venture: Venture) -> Iterator[str]:
    """Of SQLite's file, or else of the log. Inside `store.read()`."""
    if not venture.store.connection.url and (said := venture.store.value("PRAGMA quick_check(1)")) != "ok":
        yield f"The database's file is damaged: {line(said)}"
    else:
        yield from venture.log.faults()


def _of_features(venture: Venture, unchecked: Callable[[str], None] | None) -> Iterator[str]:
    for check in venture.parts(Faults):
        try:
            yield from check.run(venture)
        except SolventError as error:
            if unchecked is None:
                yield str(error)
            else:
                unchecked(str(error))
