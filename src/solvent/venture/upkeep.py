"""What `erase` and a reset of the clock must know of agents and shifts."""

from solvent.store.upkeep import OnClockSetBack, OnErase

FEATURE = [OnErase(impersonal=["agents"]), OnClockSetBack(past={"shifts": ["queued_at", "started_at", "ended_at"]})]
