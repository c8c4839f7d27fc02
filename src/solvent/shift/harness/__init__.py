"""Shifts that a coding agent works, inside the sandbox. A shift of Solvent's own loop imports none of this."""
