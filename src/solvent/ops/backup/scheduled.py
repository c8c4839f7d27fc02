"""The scheduled backup: prune, make, verify, and copy off the machine."""

import re
import subprocess
from hashlib import sha256
from pathlib import Path

from solvent.core import locks, space
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.gate import alerts
from solvent.ops.backup import create, encryption, record
from solvent.ops.backup.settings import BackupSettings
from solvent.store.venture import Venture

COPY_PATIENCE_S = 3600
_SUFFIX = ".tar.gz.age"


def run(venture: Venture, settings: BackupSettings, *, force: bool = False) -> create.Made | None:
    """None if none was due. A failure is raised, and stays as a notice until the next success."""
    try:
        with create.alone(venture):
            made = _make(venture, settings) if force or record.is_due(venture) else None
        with locks.waiting_for(venture.folder.lock("backup-copy")):  # `run` and the timer may both be here
            if uncopied := record.UNCOPIED.get(venture):
                _copy(venture, settings, uncopied)
                with venture.store.write():
                    if record.UNCOPIED.get(venture) == uncopied:  # a newer one may have been made meanwhile
                        record.UNCOPIED.forget(venture)
    except (SolventError, OSError) as error:
        alerts.notice(venture, record.NOTICE, f"The scheduled backup failed. {error}")
        raise
    if made or uncopied:
        alerts.clear(venture, record.NOTICE, "Backups work again.")
    return made


def _make(venture: Venture, settings: BackupSettings) -> create.Made:
    root, seal = venture.folder.root, encryption.by_public_keys(settings.keys)
    folder = (root / Path(settings.folder).expanduser()).resolve()
    create.require_safe_place(venture, folder)
    folder.mkdir(parents=True, exist_ok=True)
    # Ventures may share a folder, and each must prune only its own.
    prefix = f"{re.sub(r'[^A-Za-z0-9_-]', '_', root.name)[:40]}-{sha256(bytes(root)).hexdigest()[:6]}-"
    for draft in folder.glob(f".{prefix}*.part"):
        draft.unlink()
    last = record.LAST.get(venture)
    name = f"{prefix}{venture.now():%Y%m%dT%H%M%SZ}{_SUFFIX}"
    # One dated ahead was made while the clock was wrong, and must not pass for the newest for ever.
    found = folder.glob(f"{prefix}????????T??????Z{_SUFFIX}")
    older = sorted(found, key=lambda path: (bool(last and str(path) == last.file), path.name <= name, path.name))
    _prune(venture, folder, older, settings.keep)
    made = create.make(venture, folder / name, seal)
    with venture.store.write():
        record.SCHEDULED_AT.put(venture, venture.now())
        record.UNCOPIED.put(venture, str(made.file))
    if settings.keep == 1 and older and older[-1] != made.file:
        older[-1].unlink()
    return made


def _prune(venture: Venture, folder: Path, older: list[Path], keep: int) -> None:
    """Oldest first, and never the newest. Those within `keep` go only if that makes room for a new one."""
    while len(older) > max(keep - 1, 1):
        older.pop(0).unlink()
    if (lacking := create.shortfall(venture, folder)) <= 0:
        return
    spare = sum(path.stat().st_size for path in older[:-1])
    create.require_space(lacking - spare)
    if (to_resume := lacking + space.ENOUGH - space.LOW) <= spare:  # backups must not be what keeps the work paused
        lacking = to_resume
    while lacking > 0:
        lacking -= older[0].stat().st_size
        older.pop(0).unlink()


def _copy(venture: Venture, settings: BackupSettings, file: str) -> None:
    commands = [["rclone", "copy", file, settings.rclone]] if settings.rclone else []
    commands += [[word.replace("{file}", file) for word in settings.command]] if settings.command else []
    failed, fix = f"{file} is verified, but was not copied off the machine", "It is tried again each hour."
    if settings.rclone and not re.match(r"/|[^/]*:", settings.rclone):  # rclone would copy it within the venture
        raise SolventError(f"{failed}: backup.rclone names no remote.", 'Write it as "REMOTE:BUCKET/FOLDER".')
    for command in commands:
        try:
            done = subprocess.run(
                command,
                cwd=venture.folder.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COPY_PATIENCE_S,
                check=False,
            )
        except FileNotFoundError:
            raise SolventError(f"{failed}: {command[0]} is not installed.", fix) from None
        except subprocess.TimeoutExpired:
            raise SolventError(f"{failed}: {command[0]} took over an hour.", fix) from None
        if done.returncode:
            said = line(venture.secrets.scrub(done.stderr.decode(errors="replace"))[-400:], 400)
            raise SolventError(f"{failed}: {command[0]} exited with {done.returncode}. {said}".strip(), fix)
