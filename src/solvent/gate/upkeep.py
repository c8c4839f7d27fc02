"""What `erase` must know of the gate's tables."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["workers", "news"])]
