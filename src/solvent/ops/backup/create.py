"""Making one backup. It gets its name only once a staged restore has shown that it works."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from solvent.core import locks, space
from solvent.core.errors import SolventError
from solvent.ops.backup import contents, encryption, packer, unpacker
from solvent.ops.backup.record import LAST, Verified
from solvent.ops.events import BackupMade
from solvent.runtime.wiring import open_venture
from solvent.sandbox.scratch import scratch_folder
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Made:
    file: Path
    size: int
    events: int
    missed: list[str]
    """Paths that could not be read whole."""


@contextmanager
def alone(venture: Venture) -> Iterator[None]:
    """Keeps other backups out, and clears away what one that was killed left unencrypted."""
    venture.folder.make_state()
    with locks.waiting_for(venture.folder.lock("backup")), _staging(venture):
        yield


def _staging(venture: Venture) -> AbstractContextManager[Path]:
    return scratch_folder(venture.folder.state / "staging")


def to_file(venture: Venture, file: Path, seal: encryption.Seal) -> Made:
    file = file.resolve()
    require_safe_place(venture, file.parent)
    if not file.parent.is_dir():
        raise SolventError(f"There is no folder {file.parent}.", "Make it first.")
    if file.exists() and not encryption.is_sealed(file):
        raise SolventError(f"{file} exists, and is not a backup.", "Name a new file, such as molt.tar.gz.age.")
    with alone(venture):
        require_space(shortfall(venture, file.parent))
        return make(venture, file, seal)


def require_safe_place(venture: Venture, folder: Path) -> None:
    if any(folder.is_relative_to(top.resolve()) for top in (venture.folder.workspace, venture.folder.state)):
        raise SolventError(f"A backup cannot go in {folder}, which agents or Solvent write to.", "Choose another.")


def shortfall(venture: Venture, folder: Path) -> int:
    """How many more bytes `folder` needs, if the archive and its staged restore are not to pause the venture."""
    size, state = contents.size(venture), venture.folder.state
    if folder.stat().st_dev == state.stat().st_dev:
        return 2 * size + space.LOW - space.free(state)
    require_space(size + space.LOW - space.free(state))  # which nothing deleted from `folder` would give
    return size - space.free(folder)


def require_space(lacking: int) -> None:
    if lacking > 0:
        raise SolventError(f"The disk lacks {space.show(lacking)} to make and verify a backup.", "Free some space.")


def make(venture: Venture, file: Path, seal: encryption.Seal) -> Made:
    """Inside `alone`."""
    draft = file.with_name(f".{file.name.removesuffix('.age')}.age.part")
    try:
        with venture.another() as own, _staging(venture) as scratch:
            with open(draft, "wb", opener=partial(os.open, mode=0o600)) as target:
                with encryption.writing(target, seal.encrypt) as tar:
                    missed = packer.pack(own, tar, scratch)
                target.flush()
                os.fsync(target.fileno())
            events = _verify(draft, seal, scratch / "restored")
        draft.replace(file)
    except OSError as error:
        raise SolventError(f"{file} could not be made: {error}.", "Check the disk and the folder's owner.") from error
    finally:
        draft.unlink(missing_ok=True)
    made = Made(file, file.stat().st_size, events, missed)
    with venture.store.write():
        venture.log.append(BackupMade(bytes=made.size, events=events, missed=len(missed)))
        LAST.put(venture, Verified(venture.now(), str(file), len(missed)))
    return made


def _verify(archive: Path, seal: encryption.Seal, root: Path) -> int:
    root.mkdir()
    unpacker.unpack(archive, seal.decrypt, root)
    with open_venture(root, environ={}) as staged:
        unpacker.require_sound(staged)
        return staged.log.head()[0]
