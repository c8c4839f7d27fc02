"""What the storefront does on a backup, an erasure and a rollback."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path

from solvent.core.events import SOLVENT, Event
from solvent.core.text import line
from solvent.gate.events import AlertSent, NewsPosted
from solvent.incoming import folders
from solvent.sandbox.scratch import scratch_folder
from solvent.store.upkeep import BackedUpAsCopy, KeptOnRollback, NotBackedUp, OnClockSetBack, OnErase, Subject, Writing
from solvent.store.venture import Venture
from solvent.storefront.apps import data, logs, places
from solvent.storefront.forms import records


class _AppData(OnErase):
    """Only an app knows how to take somebody out of its own files, so those are listed and not changed."""

    def notes(self, venture: Venture, person: Subject) -> Iterator[str]:
        for folder in sorted(places.data(venture, "").glob("*")):
            if found := sorted(data.search(venture, folder.name, person.traces_in)):
                yield (
                    f"The app {folder.name} still has them, in {line(', '.join(found), 300)}. Have the agent make it "
                    f"delete them, or edit its data in {folder}. Then erase again."
                )

    def erase(self, venture: Venture, person: Subject) -> None:
        for path in places.log(venture, "any").parent.glob("*.log"):
            logs.drop_lines(path, person.is_in)

    def not_searched(self, venture: Venture) -> Iterator[str]:
        if any(places.data(venture, "").glob("*")):
            yield "What an app keeps compressed, or under a buyer's number, cannot be found."


class _Forms(OnErase):
    quotations = (re.compile(r"(?m)^Form [0-9]+ from (\S+), [0-9]{4}-.*"),)  # what `recall` gave

    def addresses(self, venture: Venture) -> Mapping[object, str]:
        return {("form", number): sender for number, sender in records.senders(venture).items()}

    def writings(self, venture: Venture, is_wanted: Callable[[str], bool]) -> Iterator[Writing]:
        for number, sender in sorted(records.senders(venture).items()):
            if is_wanted(sender) and (form := records.get(venture, number)):
                text = records.text_of(venture, form)
                name = re.search(r"(?im)^(?:full|your)?[ _-]?name: (.+)", text)
                yield Writing(form.seq, sender, name[1] if name else "", "", re.sub(r"(?m)^[^\s:]+: ", "", text))

    def events(self, venture: Venture, person: Subject) -> Iterator[Event]:
        """The news of their forms."""
        starts = tuple(f"Form {form.id} (" for form in _theirs(venture, person))
        for event in venture.log.scan(kinds=[NewsPosted, AlertSent]) if starts else ():
            if event.actor == SOLVENT and venture.log.body(event.body).startswith(starts):
                yield event

    def folders(self, venture: Venture, person: Subject) -> list[str]:
        return [form.folder for form in _theirs(venture, person)]

    def was_received(self, path: str) -> bool:
        return folders.is_attachment(records.FOLDER, path)

    def erase(self, venture: Venture, person: Subject) -> None:
        for form in _theirs(venture, person):
            records.blank(venture, form)


def _theirs(venture: Venture, person: Subject) -> list[records.FormMessage]:
    return [form for address in person.spellings for form in records.sent_as(venture, address)]


def _copies(venture: Venture, scratch: Path) -> Iterator[tuple[Path, Path]]:
    """A running app may be writing to a database."""
    for folder in sorted(places.data(venture, "").glob("*")):
        with scratch_folder(scratch / "apps") as copy:
            data.copy(venture, folder.name, copy)
            yield folder, copy


FEATURE = [
    BackedUpAsCopy("apps/data", _copies),
    NotBackedUp("storefront"),
    _AppData(),
    _Forms(),
    KeptOnRollback(lambda venture: nullcontext(folders.received(records.FOLDER, records.paths(venture)))),
    OnClockSetBack(past={"form_messages": ["at"]}),
]
