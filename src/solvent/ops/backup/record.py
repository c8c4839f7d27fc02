"""What is known of earlier backups. The front reads this, so it loads nothing that makes one."""

from datetime import datetime, timedelta

from solvent.ops.backup.settings import BackupSettings
from solvent.store.venture import Venture

LAST = "backup"
"""Of any kind: when it was verified, its file, and how many paths it missed."""
SCHEDULED_AT = "backup_scheduled_at"
UNCOPIED = "backup_uncopied"
"""The file that has yet to leave the machine."""
NOTICE = "backup"
_EARLY = timedelta(minutes=10)
"""So that a timer with the same period does not miss every other turn."""


def is_due(venture: Venture) -> bool:
    settings, last = venture.settings.find(BackupSettings), venture.store.get(SCHEDULED_AT)
    if settings is None or last is None:
        return settings is not None
    # A time in the future means that the clock was wrong, and must not put backups off.
    return (
        not timedelta(0)
        <= venture.now() - datetime.fromisoformat(last)
        < timedelta(hours=settings.every_hours) - _EARLY
    )
