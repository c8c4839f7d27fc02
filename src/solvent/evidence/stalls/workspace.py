"""What shifts did to the workspace, from its checkpoints, whichever tool or script wrote the files."""

from collections.abc import Iterator

from solvent.core.errors import SolventError
from solvent.evidence.stalls.changes import LARGEST_FILE, MOST_FILES, FileChange
from solvent.memory.checkpoints import Checkpoints
from solvent.memory.manifests import Item
from solvent.models.events import ToolFinished, ToolStarted
from solvent.store.venture import Venture
from solvent.venture import agent_memory
from solvent.venture.events import ShiftEnded, ShiftResumed, ShiftStarted

SHIFT_BYTES = 4 * LARGEST_FILE
"""Of one shift's files, the smallest are read, up to this much."""


def changes_in(venture: Venture, shifts: list[int]) -> dict[int, list[FileChange]]:
    """For those of the shifts that a checkpoint shows truly. The last of them has only just ended."""
    kept = agent_memory.checkpoints(venture)
    try:
        found = kept.changed_in(shifts)
        found.setdefault(shifts[-1], {})  # No checkpoint is taken of a shift that changed nothing.
        return {it: list(_read(kept, files)) for it, files in found.items() if _worked_alone(venture, it)}
    except SolventError:  # A checkpoint is damaged, or was pruned just now. The shift's calls are judged instead.
        return {}


def _worked_alone(venture: Venture, shift: int) -> bool:
    """If not, its checkpoint may lack some of its work, or hold another agent's."""
    bounds = venture.log.events(shift=shift, kinds=(ShiftStarted, ShiftResumed, ShiftEnded))
    if len(bounds) != 2:
        return False
    if len(venture.settings.staff) == 1:
        return True
    kinds = (ShiftStarted, ShiftResumed, ShiftEnded, ToolStarted, ToolFinished)
    return all(it.shift == shift for it in venture.log.events(after=bounds[0].seq, before=bounds[1].seq, kinds=kinds))


def _read(kept: Checkpoints, files: dict[str, tuple[Item, Item]]) -> Iterator[FileChange]:
    room = SHIFT_BYTES
    for path in sorted(files, key=lambda path: (not files[path][1], files[path][1].get("size", 0), path))[:MOST_FILES]:
        before, after = files[path]
        sizes = before.get("size", 0), after.get("size", 0)
        room -= sum(sizes)
        if max(sizes) <= LARGEST_FILE and room >= 0:
            old, new = kept.content(before), kept.content(after)
            if b"\0" not in old + new:
                text = old.decode(errors="replace") if before else None
                yield FileChange.between(path, text, new.decode(errors="replace"))
                continue
        if after:
            yield FileChange(path, new=not before, digest=after["hash"], growth=sizes[1] - sizes[0])
