"""When `solvent run` last looked at the schedule. The observer and the health check read it."""

from datetime import datetime

from solvent.store.facts import Fact

LAST_BEAT = Fact[datetime | None]("scheduler_beat_at", None)
