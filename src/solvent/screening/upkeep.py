"""What `erase` must know of the screening's tables."""

from solvent.store.upkeep import OnErase

FEATURE = [OnErase(impersonal=["sent_texts", "sent_text_keys"])]
