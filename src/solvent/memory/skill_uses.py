"""The table `skill_uses`: how often agents have read each skill."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from solvent.memory.events import SkillUsed
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Use:
    name: str
    shifts: int
    last_at: datetime


def by_name(venture: Venture) -> dict[str, Use]:
    """The last used first."""
    return {use.name: use for use in venture.store.rows(Use, "SELECT * FROM skill_uses ORDER BY last_at DESC, name")}


def record(venture: Venture, shift: int, names: Iterable[str]) -> None:
    for name in names:
        with venture.store.write():
            venture.log.append(SkillUsed(), shift=shift, body=name)
            venture.store.run(
                "INSERT INTO skill_uses VALUES (?, 1, ?) "
                "ON CONFLICT (name) DO UPDATE SET shifts = skill_uses.shifts + 1, last_at = excluded.last_at",
                name,
                venture.now(),
            )
