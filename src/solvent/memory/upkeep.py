"""What `erase` must know of the memory's table."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["skill_uses"])]
