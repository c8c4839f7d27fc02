"""What `erase` must know of the models' table."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["usage"])]
