"""What every venture has for its owner: the replay's running figures."""

from solvent.gate.features import Feature
from solvent.owner import history

FEATURE = Feature(*history.FEATURE)
