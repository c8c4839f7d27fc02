"""Reading an archive into a new folder. No name or link in it can lead outside, since none is ever followed."""

import errno
import json
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path

from solvent.books import ledger
from solvent.core.errors import SolventError
from solvent.gate import action_records
from solvent.ops.backup import contents, encryption
from solvent.owner import verify
from solvent.sandbox import safe_files, tree
from solvent.store.venture import Venture

_BLOCK = 64 * 1024


def unpack(archive: Path, decrypt: encryption.Cipher, root: Path) -> datetime:
    """Gives when the backup was made."""
    with encryption.reading(archive, decrypt) as tar:
        made_at = _read_label(tar)
        while info := tar.next():
            try:
                _extract(tar, info, root)
            except OSError as error:
                if error.errno in (errno.ELOOP, errno.ENOTDIR, errno.EEXIST, errno.ENOENT):
                    raise _unsafe(info) from error
                cause = f"{info.name[:200]!r} cannot be unpacked: {error.strerror}."
                raise SolventError(cause, "Check that the disk has room.") from error
            tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with every file
    if not (root / contents.DATABASE).is_file():
        raise SolventError(f"{archive} holds no database.", "Name a file that `solvent backup` made.")
    return made_at


def require_sound(venture: Venture) -> None:
    with venture.store.read():
        fault = next(chain(verify.of_the_record(venture), ledger.faults(venture), action_records.faults(venture)), None)
    if fault:
        raise SolventError(f"The backup does not verify. {fault}", "Run `solvent verify`, or use an earlier backup.")


def _read_label(tar: tarfile.TarFile) -> datetime:
    info = tar.next()
    file = tar.extractfile(info) if info and info.isreg() and info.name == contents.LABEL else None
    try:
        label = json.loads(file.read(_BLOCK) if file else "")
        if label["format"] > contents.FORMAT:
            raise SolventError(f"This backup was made by a newer Solvent ({label['solvent']}).", "Upgrade Solvent.")
        return datetime.fromisoformat(label["at"])
    except (ValueError, KeyError, TypeError):
        raise tarfile.ReadError from None


def _unsafe(info: tarfile.TarInfo) -> SolventError:
    return SolventError(f"The archive holds {info.name[:200]!r}, which no backup would.", "Do not trust this file.")


@contextmanager
def _place(root: Path, path: str, info: tarfile.TarInfo) -> Iterator[tuple[int, str]]:
    *folders, name = parts = path.split("/")
    if {"", ".", ".."} & set(parts) or "\0" in path or len(folders) > tree.DEEPEST:
        raise _unsafe(info)
    with safe_files.open_folder(root, folders, create=True) as parent:
        yield parent, name


def _extract(tar: tarfile.TarFile, info: tarfile.TarInfo, root: Path) -> None:
    if contents.is_left_out(info.name) and not (info.isreg() and info.name in (contents.ENV, contents.DATABASE)):
        raise _unsafe(info)
    with _place(root, info.name, info) as (parent, name):
        if info.isdir():
            with suppress(FileExistsError):
                os.mkdir(name, info.mode & 0o777 | 0o700, dir_fd=parent)
        elif info.issym() and contents.may_be_a_link(info.name):
            os.symlink(info.linkname, name, dir_fd=parent)
        elif info.islnk():
            with _place(root, info.linkname, info) as (first_parent, first):
                os.link(first, name, src_dir_fd=first_parent, dst_dir_fd=parent, follow_symlinks=False)
            os.close(os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=parent))  # it must not be a link in disguise
        elif info.isreg():
            _write(tar, info, os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent))
        else:
            raise _unsafe(info)


def _write(tar: tarfile.TarFile, info: tarfile.TarInfo, fd: int) -> None:
    """Runs of zeros become holes, so that a sparse file takes no more disk than it did."""
    with os.fdopen(fd, "wb") as file:
        source = tar.extractfile(info)
        while source and (block := source.read(_BLOCK)):
            if block == bytes(_BLOCK):
                file.seek(_BLOCK, os.SEEK_CUR)
            else:
                file.write(block)
        file.truncate()
        os.fchmod(fd, info.mode & 0o777 | 0o400)
        os.utime(fd, (info.mtime, info.mtime))
