"""What looking after a venture leaves in its log."""

from solvent.core.events import ByOwner, Payload


class BackupMade(Payload, kind="backup.made", says="A backup was made, through event {events}", level="routine"):
    bytes: int
    events: int
    missed: int


class DatabaseMoved(ByOwner, kind="database.moved", says="The database was moved to PostgreSQL"):
    schema: str
