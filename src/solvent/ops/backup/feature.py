"""Backups as a chore of `run`, and a line of `doctor`."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from solvent.core.clock import span
from solvent.core.errors import SolventError
from solvent.core.text import count, line
from solvent.gate import alerts
from solvent.gate.features import Check, Checks, Chore, Feature
from solvent.ops.backup import record
from solvent.ops.backup.settings import BackupSettings
from solvent.store.venture import Venture

_SET_UP = "Run `solvent backup --new-key FILE` on your own computer, and add the [backup] table that it prints."
_DIED = "backup-process"
_turn, _waiting = threading.Lock(), list[Venture]()


def _failure(venture: Venture) -> str | None:
    return notice.text if (notice := alerts.raised(venture, record.NOTICE)) else None


def _in_turn(venture: Venture) -> None:
    """All ventures' chores share a few threads, and a copy can take an hour. So one thread makes every backup."""
    if venture.settings.find(BackupSettings) is None:
        for key in (record.NOTICE, _DIED):
            alerts.clear(venture, key)
        return
    if venture not in _waiting:
        _waiting.append(venture)
    while _waiting and _turn.acquire(blocking=False):
        try:
            if _waiting:  # the last holder may have just emptied it
                with alerts.watching(first := _waiting.pop(0), _DIED, "The scheduled backup"):
                    _back_up(first)
        finally:
            _turn.release()


def _back_up(venture: Venture) -> None:
    """In a child process, so that the daemon stays small. The child raises its own notice, if it lives to."""
    if venture.settings.find(BackupSettings) and (record.is_due(venture) or record.UNCOPIED.get(venture)):
        command = [sys.executable, "-P", "-m", "solvent", "-C", str(venture.folder.root), "backup"]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
        if child.returncode and not _failure(venture):
            raise SolventError(f"`solvent backup` exited with {child.returncode}. {line(child.stderr[-400:], 400)}")


def _checks(venture: Venture, _: bool) -> Iterator[Check]:
    settings, last = venture.settings.find(BackupSettings), record.LAST.get(venture)
    detail = (
        f"The last was verified {span(venture.now() - last.at)} ago: {last.file}." if last else "None has been made."
    )
    copied_off = bool(settings and (settings.rclone or settings.command))
    if settings is None:
        yield Check("backup", "warn", f"{detail} None is scheduled.", _SET_UP)
    elif failure := _failure(venture):
        yield Check("backup", "fail", f"{detail} {failure}", "Put that right, and run `solvent backup --now`.")
    elif last is None or venture.now() - last.at > timedelta(hours=settings.every_hours + 2):
        yield Check("backup", "fail" if last else "warn", detail, "Run `solvent backup --now`.")
    elif not (copied_off or Path(last.file).exists()):
        yield Check("backup", "fail", f"{detail} That file is gone.", "Run `solvent backup --now`.")
    elif last.missed:
        missed = f"{detail} It missed {count(last.missed, 'path')}."
        yield Check("backup", "warn", missed, "`solvent backup --now` lists them.")
    elif not copied_off:
        yield Check("backup", "warn", f"{detail} It is only on this machine.", "Set backup.rclone or backup.command.")
    else:
        yield Check("backup", "pass", detail)


FEATURE = Feature(Chore("backup", timedelta(hours=1), _in_turn), Checks(_checks))
