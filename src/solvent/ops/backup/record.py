"""What is known of earlier backups. The daemon reads this, so it loads nothing that makes one."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from solvent.ops.backup.settings import BackupSettings
from solvent.store.facts import Fact
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Verified:
    at: datetime
    file: str
    missed: int
    """How many paths could not be read whole."""


LAST = Fact[Verified | None]("backup", None)
"""Scheduled or not."""
SCHEDULED_AT = Fact[datetime | None]("backup_scheduled_at", None)
UNCOPIED = Fact[str]("backup_uncopied", "")
"""The file that has yet to leave the machine."""
NOTICE = "backup"
_EARLY = timedelta(minutes=10)
"""So that a timer with the same period does not miss every other turn."""


def is_due(venture: Venture) -> bool:
    settings, last = venture.settings.find(BackupSettings), SCHEDULED_AT.get(venture)
    if settings is None or last is None:
        return settings is not None
    # A time in the future means that the clock was wrong, and must not put backups off.
    return not timedelta(0) <= venture.now() - last < timedelta(hours=settings.every_hours) - _EARLY
