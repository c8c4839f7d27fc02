"""The daemon's own chores and checks."""

from solvent.gate.features import Feature
from solvent.runtime import disk, observer

FEATURE = Feature(observer.CHORE, *disk.FEATURE)
