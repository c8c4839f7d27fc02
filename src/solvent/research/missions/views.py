"""The mission as the rest of Solvent sees it."""

from solvent.gate.features import Feature
from solvent.research.missions import record
from solvent.venture.deadline import Deadline

FEATURE = Feature(Deadline(lambda venture: mission.deadline_at if (mission := record.current(venture)) else None))
