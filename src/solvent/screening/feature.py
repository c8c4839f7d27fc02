"""What screening gives every venture."""

from solvent.gate.features import Feature, WordCheck
from solvent.screening import constitution

FEATURE = Feature(WordCheck(constitution.concern))
