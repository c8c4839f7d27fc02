"""The owner's view of the workspace: its skills, what each shift changed, and the way back."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from difflib import unified_diff

from solvent.core.errors import SolventError
from solvent.core.text import count, line
from solvent.gate import news
from solvent.memory import skill_uses, skills
from solvent.memory.checkpoints import RolledBack
from solvent.memory.snapshots import Change
from solvent.owner import events
from solvent.sandbox import tree
from solvent.store.upkeep import HeldStill, KeptOnRollback
from solvent.store.venture import Venture
from solvent.venture import agent_memory, shifts

_LARGEST_DIFF = 200_000


@dataclass(frozen=True)
class SkillRow:
    name: str
    path: str
    description: str
    problem: str | None
    shifts: int
    """That used it."""
    last_used_at: datetime | None


def skill_rows(venture: Venture) -> list[SkillRow]:
    """The most used first."""
    uses, rows = skill_uses.by_name(venture), []
    for skill in skills.find(venture.folder.workspace):
        use = uses.get(skill.name)
        used = (use.shifts, use.last_at) if use else (0, None)
        rows.append(SkillRow(skill.name, skill.path, skill.description, skill.problem or None, *used))
    return sorted(rows, key=lambda row: -row.shifts)


def diff(venture: Venture, number: int) -> Iterator[tuple[Change, str]]:
    """Each change in a checkpoint, with a unified diff where the file is text of a readable size."""
    for change, before, after in agent_memory.checkpoints(venture).contents(number):
        if b"\0" in before + after or len(before + after) > _LARGEST_DIFF:
            yield change, f"{len(before):,} bytes before, {len(after):,} after"
        else:
            old, new = (data.decode(errors="replace").splitlines() for data in (before, after))
            yield change, venture.secrets.scrub("\n".join(list(unified_diff(old, new, lineterm=""))[2:]))


def roll_back(venture: Venture, number: int, *, before: bool = False) -> RolledBack:
    """No shift or job can start meanwhile, and nothing arrives from outside."""
    with ExitStack() as held:
        if agent := shifts.lease_all(venture, venture.settings.staff, held):
            raise SolventError(f"{agent} is at work.", "Wait for the shift to end, or run `solvent stop` first.")
        for still in venture.parts(HeldStill):
            held.enter_context(still.run(venture))
        tests = [held.enter_context(hook.run(venture)) for hook in venture.parts(KeptOnRollback)]
        done = agent_memory.checkpoints(venture).roll_back(
            number, venture.now(), before=before, received=lambda path: any(stays(path) for stays in tests)
        )
        if done.changes:
            paths = line(", ".join(tree.shown(change.path) for change in done.changes), 400)
            text = f"Rolled the workspace back, which undid later work on {count(len(done.changes), 'file')}: {paths}"
            with venture.store.write():
                rolled_back = events.RolledBack(checkpoint=number, before=before, undo=done.undo, intervention=True)
                news.address(venture, venture.log.append(rolled_back, body=text), venture.settings.staff)
    return done
