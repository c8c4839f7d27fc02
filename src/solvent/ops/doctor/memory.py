"""Finds a note by other words than its own, in a trial folder: agents never see the trial's notes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from solvent.gate.features import Check
from solvent.memory import model
from solvent.memory.search import Memory
from solvent.runtime import launch
from solvent.store.venture import Venture

_WANTED = "The client wants her money back."
_OTHERS = ("The logo is blue and white.", "Rain is forecast on Tuesday.", "The server restarts at midnight.")
_PARAPHRASE = "customer requested refund"


def checks(venture: Venture) -> Iterator[Check]:
    launch.check_processor()
    settings = venture.settings.memory
    if settings.model.lower() == "none":
        yield Check("Memory", "n/a", 'With memory.model = "none", notes are found by keyword only.')
        return
    if (own := venture.folder.root / settings.model).is_dir():  # the trial folder is not where that path starts
        settings = settings.model_copy(update={"model": str(own)})
    with TemporaryDirectory() as scratch:
        notes, index = Path(scratch, "workspace"), Path(scratch, "index")
        notes.mkdir()
        for number, note in enumerate((*_OTHERS, _WANTED)):
            (notes / f"{number}.md").write_text(note)
        Memory(notes, index, settings).search(_PARAPHRASE)
        hits = Memory(notes, index, settings).search(_PARAPHRASE, limit=1)  # afresh, as after a restart
        problem = model.keywords_only(index)
    if problem:
        yield Check("Memory", "fail", "Notes are found by keyword only.", problem)
    elif [hit.text for hit in hits] == [_WANTED]:
        yield Check("Memory", "pass", f"{_PARAPHRASE!r} found the note {_WANTED!r}")
    else:
        yield Check("Memory", "fail", f"{_PARAPHRASE!r} did not find the note {_WANTED!r}", "Check memory.model.")
