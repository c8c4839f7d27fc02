"""The hosts that the owner lets agents write to. Each is a grant."""

from solvent.gate import grants
from solvent.gate.grants import Grant
from solvent.store.venture import Venture

WRITE = "web.write"
"""The action that a host's grant is for. The host is its scope."""


def granted(venture: Venture, agent: str | None = None) -> list[Grant]:
    """The grants in force, whether or not today's writes are used up."""
    found = (grant for grant in grants.in_force(venture) if grant.action == WRITE)
    return [grant for grant in found if agent is None or grant.agent in (None, agent)]
