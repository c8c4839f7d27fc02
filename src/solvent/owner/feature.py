"""What every venture has for its owner: asking them, and the replay's running figures."""

from solvent.gate import asking
from solvent.gate.features import Feature
from solvent.owner import history

FEATURE = Feature(*asking.FEATURE, *history.FEATURE)
