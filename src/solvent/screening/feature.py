"""What screening gives every venture."""

from solvent.gate.features import Feature, WordCheck
from solvent.screening import constitution

FEATURE = Feature(constitution.QUESTION, WordCheck(constitution.concern))
