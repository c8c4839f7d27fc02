"""`solvent connect dataset`: a research mission's first snapshot."""

from pathlib import Path

from solvent.core.text import count, line
from solvent.gate import readiness
from solvent.owner.connecting import saving
from solvent.owner.connecting.steps import Answers, Outcome, Question, Screen, Setup
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.venture import Venture
from solvent.venture import deadline

_NONE = "none"
_ABOUT = (
    "Agents compute their figures from a CSV or JSON file. Give its path on the server, or its address on the web. "
    f"If the mission uses public sources alone, answer {_NONE}."
)


def _source(venture: Venture, _: Answers) -> Screen:
    name = next(iter(venture.settings.named(DatasetSettings)), "data")
    questions = [Question("source", "The file"), Question("dataset", "Its name", name, folded=True)]
    return Screen(_ABOUT, questions, lambda given, _: Outcome() if _is_on_disk(given) else _take(venture, given))


def _from_disk(venture: Venture, answers: Answers) -> Screen | None:
    """Apart from the first, since from afar it could read any of the owner's files."""
    if not _is_on_disk(answers):
        return None
    again = [Question("source", "The file", folded=True)]
    return Screen("", again, lambda given, _: _take(venture, given), server_only="read a file on the server")


def _is_on_disk(answers: Answers) -> bool:
    source = answers.get("source", "")
    return source.lower() != _NONE and not source.startswith(("http://", "https://"))


def _take(venture: Venture, answers: Answers) -> Outcome:
    if answers["source"].lower() != _NONE:
        return _add(venture, answers)
    needs = [it for it in readiness.presumed(venture) if it != readiness.DATA]
    return saving.save(venture, "dataset", {"venture.needs": needs}, {})


def _add(venture: Venture, answers: Answers) -> Outcome:
    from solvent.research.datasets import owner_commands

    source = answers["source"].strip("\"'")  # as a terminal writes a file that was dropped on it
    source = str(Path(source).expanduser()) if source.startswith("~/") else source
    it = owner_commands.add(venture, answers["dataset"], source, None, {})
    return Outcome([f"{it.dataset} has {count(it.size, 'row')}: {line(', '.join(it.fields), 300)}.", *it.notes])


def _has_data(venture: Venture) -> bool:
    from solvent.research.datasets import catalog

    return bool(catalog.names(venture)) or any(it.url for it in venture.settings.named(DatasetSettings).values())


FEATURE = (
    Setup(
        name="dataset",
        title="Dataset",
        lets="compute figures from your data",
        gives=(readiness.DATA,),
        connected=_has_data,
        steps=(_source, _from_disk),
        options=("source", "dataset"),
        suits=deadline.is_research,
        rank=38,
    ),
)
