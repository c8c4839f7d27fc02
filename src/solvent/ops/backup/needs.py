"""What backups need of the owner."""

from solvent.gate.needs import NoticeKind, Remedy, while_set
from solvent.ops.backup.settings import BackupSettings

FEATURE = (
    NoticeKind("backup", while_set(BackupSettings), (Remedy("Try again", "backup"),)),
    NoticeKind("backup-process", while_set(BackupSettings)),
)
