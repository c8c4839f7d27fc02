"""The daemon's own chores and checks."""

from solvent.gate.features import Checks, Feature, Guard
from solvent.runtime import disk, observer

FEATURE = Feature(observer.CHORE, Guard(disk.guard), Checks(disk.checks))
