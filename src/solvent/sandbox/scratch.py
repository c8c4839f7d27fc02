"""A sandbox's /tmp: a host folder beside its home, since memory is scarcer than disk on a small server."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from solvent.sandbox.safe_files import closing


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder, deleted afterwards. Those that a killed process left behind are deleted first."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = parent / os.urandom(8).hex()
    with _locked(parent, fcntl.LOCK_EX):
        for other in parent.iterdir():
            with suppress(BlockingIOError, FileNotFoundError), _locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB):
                _delete(other)
        # The agent is given a folder one level down, so it can neither hold this one's lock nor lock us out.
        (folder / "tmp").mkdir(parents=True)
        held = os.open(folder, os.O_RDONLY)
        fcntl.flock(held, fcntl.LOCK_EX)
    try:
        yield folder / "tmp"
    finally:
        _delete(folder)
        os.close(held)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    with closing(os.open(folder, os.O_RDONLY)) as fd:
        fcntl.flock(fd, how)
        yield


def _delete(folder: Path) -> None:
    try:
        (folder / "tmp").rmdir()
        folder.rmdir()
    except OSError:
        # Unlike shutil.rmtree, these cope with any depth and with read-only folders. Neither follows links.
        script = 'chmod -R u+rwX "$0"; rm -rf "$0"'
        subprocess.run(["/bin/sh", "-c", script, folder], env={"PATH": os.defpath}, capture_output=True, check=False)
