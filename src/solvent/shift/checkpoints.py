"""Takes a checkpoint of the workspace before and after each shift, and notes which skills the shift used."""

import re

from solvent.memory import skill_uses, skills
from solvent.models.events import ToolStarted
from solvent.store.venture import Venture
from solvent.venture import agent_memory
from solvent.venture.shifts import Shift


def take_before(venture: Venture, shift: Shift) -> None:
    """Takes a checkpoint, so that changes made between shifts are not counted as this shift's."""
    agent_memory.checkpoints(venture).take(venture.now(), f"before shift {shift.id}")


def take_after(venture: Venture, shift: Shift) -> None:
    taken = agent_memory.checkpoints(venture).take(venture.now(), f"shift {shift.id} by {shift.agent}", shift.id)
    written = {change.path for change in taken.changes if change.kind == "added"} if taken else set()
    commands = "\n".join(
        venture.log.body(event.body)
        for event in venture.log.scan(shift=shift.id, kinds=[ToolStarted])
        if ToolStarted.of(event).tool == "shell"
    )
    if "skills/" in commands:
        found = (skill for skill in skills.find(venture.folder.workspace) if skill.path not in written)
        used = [skill.name for skill in found if re.search(rf"skills/{re.escape(skill.name)}(?![\w.-])", commands)]
        skill_uses.record(venture, shift.id, used)
