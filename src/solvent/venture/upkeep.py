"""What `erase` must know of the agents' table."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["agents"])]
