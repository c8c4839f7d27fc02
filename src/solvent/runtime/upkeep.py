"""What `erase` must know of the chores' table."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["chores"])]
