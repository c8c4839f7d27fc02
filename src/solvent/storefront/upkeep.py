"""What the storefront does on a backup and an erasure."""

from collections.abc import Iterator
from pathlib import Path

from solvent.core.events import Event
from solvent.sandbox.scratch import scratch_folder
from solvent.store.upkeep import BackedUpAsCopy, NotBackedUp, OnErase, Subject
from solvent.store.venture import Venture
from solvent.storefront import forms
from solvent.storefront.apps import data, places


class _AppData(OnErase):
    def not_searched(self, venture: Venture) -> Iterator[str]:
        for folder in sorted(places.data(venture, "").glob("*")):
            yield f"The data and log of the app {folder.name} were not searched. Have the agent look there."


class _Forms(OnErase):
    def events(self, venture: Venture, person: Subject) -> Iterator[Event]:
        theirs = (it for it in forms.with_sender(venture) if person.has_address(it.sender))
        yield from filter(None, (venture.log.event(it.seq) for it in theirs))


def _copies(venture: Venture, scratch: Path) -> Iterator[tuple[Path, Path]]:
    """A running app may be writing to a database."""
    for folder in sorted(places.data(venture, "").glob("*")):
        with scratch_folder(scratch / "apps") as copy:
            data.copy(venture, folder.name, copy)
            yield folder, copy


FEATURE = [BackedUpAsCopy("apps/data", _copies), NotBackedUp("storefront"), _AppData(), _Forms()]
