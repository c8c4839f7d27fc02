"""`solvent connect dataset`: a research mission's first snapshot."""

from pathlib import Path

from solvent.core.text import count, line
from solvent.gate import readiness
from solvent.owner.connecting import saving
from solvent.owner.connecting.steps import Answers, Outcome, Question, Screen, Secrets, Setup
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.venture import Venture
from solvent.venture import deadline

_NONE = "none"
_ABOUT = (
    "Agents compute their figures from a CSV or JSON file. Give its path on the server, or its address on the web. "
    f"If the mission uses public sources alone, answer {_NONE}."
)


def _source(venture: Venture, answers: Answers) -> Screen:
    def take(given: Answers, _: Secrets) -> Outcome:
        if given["source"].lower() == _NONE:
            needs = [it for it in venture.settings.venture.needs if it != readiness.DATA]
            return saving.save(venture, "dataset", {"venture.needs": needs}, {})
        return _add(venture, given) if _is_address(given) else Outcome()

    name = next(iter(venture.settings.named(DatasetSettings)), "data")
    return Screen(_ABOUT, [Question("source", "The file"), Question("dataset", "Its name", name, folded=True)], take)


def _from_disk(venture: Venture, answers: Answers) -> Screen | None:
    """Apart from the first, since from afar it could read any of the owner's files."""
    if _is_address(answers) or answers.get("source", "").lower() == _NONE:
        return None
    return Screen("", (), lambda given, _: _add(venture, given), server_only="read a file on the server")


def _is_address(answers: Answers) -> bool:
    return answers.get("source", "").startswith(("http://", "https://"))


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
