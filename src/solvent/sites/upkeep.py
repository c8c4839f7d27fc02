"""No site was deployed in the future."""

from solvent.store.upkeep import OnClockSetBack

FEATURE = [OnClockSetBack(past={"sites": ["deployed_at"]})]
