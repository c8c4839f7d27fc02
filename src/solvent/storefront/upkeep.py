"""What the storefront does on a backup."""

from solvent.store.upkeep import NotBackedUp

FEATURE = [NotBackedUp("storefront")]
