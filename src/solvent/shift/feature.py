"""What memory adds to every shift."""

from solvent.gate.features import AfterShift, BeforeShift, Feature
from solvent.shift import checkpoints, memory_sections

FEATURE = Feature(*memory_sections.SECTIONS, BeforeShift(checkpoints.take_before), AfterShift(checkpoints.take_after))
