"""What `erase` and a reset of the clock must know of the gate's tables."""

from solvent.gate import grants, requests
from solvent.store.upkeep import OnClockSetBack, OnErase

FEATURE = [
    OnErase(impersonal=["workers", "news"]),
    OnClockSetBack(grants.move_deadlines),
    OnClockSetBack(requests.move_deadlines, past={"requests": ["created_at", "reminded_at", "decided_at"]}),
    OnClockSetBack(past={"actions": ["started_at"], "notices": ["since_at"], "workers": ["seen_at"]}),
]
