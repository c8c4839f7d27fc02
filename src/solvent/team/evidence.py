"""Tasks in the journal."""

from solvent.evidence.hooks import JournalLine
from solvent.gate.features import Feature
from solvent.team.events import TaskDone, TaskFailed

FEATURE = Feature(
    JournalLine(TaskDone, "Tasks done", 70, listed=True),
    JournalLine(TaskFailed, "Tasks failed", 80, listed=True),
)
