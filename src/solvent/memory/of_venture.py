"""A venture's own memory, checkpoints and record of skills, for its shifts and its owner alike."""

import json
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from solvent.memory.checkpoints import Checkpoints
from solvent.memory.events import SkillUsed
from solvent.memory.search import Handover, Memory
from solvent.store.log import ERASED
from solvent.store.venture import Venture

_LABELS = {"summary": "", "obstacle": "Obstacle: ", "tried": "Tried: ", "next_action": "Next: "}
_open: weakref.WeakKeyDictionary[Venture, Memory] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Use:
    name: str
    shifts: int
    last_at: datetime


def index_folder(venture: Venture) -> Path:
    return venture.folder.state / "memory"


def memory(venture: Venture) -> Memory:
    """The same one each time, so that it stays warm, until the owner changes its settings."""
    settings, kept = venture.settings.memory, _open.get(venture)
    if kept is None or kept.settings != settings:
        venture.folder.make_state()
        feed = partial(_handovers, weakref.proxy(venture))
        kept = _open[venture] = Memory(venture.folder.workspace, index_folder(venture), settings, feed)
    return kept


def searcher(venture: Venture, agent: str) -> str | None:
    """Whom to search as. An agent alone has the whole workspace, any folder called `agents` included."""
    return agent if venture.settings.folder_of(agent) else None


def checkpoints(venture: Venture) -> Checkpoints:
    venture.folder.make_state()
    most_bytes = venture.settings.memory.checkpoint_megabytes * 1_000_000
    return Checkpoints(venture.folder.workspace, venture.folder.state / "checkpoints", most_bytes)


def skill_uses(venture: Venture) -> dict[str, Use]:
    """The last used first."""
    return {use.name: use for use in venture.store.rows(Use, "SELECT * FROM skill_uses ORDER BY last_at DESC, name")}


def record_skill_uses(venture: Venture, shift: int, names: Iterable[str]) -> None:
    for name in names:
        with venture.store.write():
            venture.log.append(SkillUsed(), shift=shift, body=name)
            venture.store.run(
                "INSERT INTO skill_uses VALUES (?, 1, ?) "
                "ON CONFLICT (name) DO UPDATE SET shifts = skill_uses.shifts + 1, last_at = excluded.last_at",
                name,
                venture.now(),
            )


def _handovers(venture: Venture, after: int) -> Iterator[Handover]:
    for event in venture.log.scan(after=after, kinds=("handover.left",)):
        body = venture.log.body(event.body)
        fields = {} if body == ERASED else json.loads(body)
        text = "\n\n".join(label + fields[name] for name, label in _LABELS.items() if fields.get(name))
        yield Handover(event.seq, event.shift or 0, event.actor, str(venture.day_of(event.at)), text)
