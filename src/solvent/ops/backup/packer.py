"""Writing a venture into a tar stream while its shifts go on."""

import io
import json
import os
import stat
import tarfile
from collections.abc import Callable
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import IO

from solvent.core.clock import stamp
from solvent.memory.snapshots import locked
from solvent.ops.backup import contents
from solvent.sandbox import tree
from solvent.store.copies import save_copy
from solvent.store.upkeep import BackedUpAsCopy
from solvent.store.venture import Venture

READ_WHOLE = 8_000_000


def pack(venture: Venture, tar: tarfile.TarFile, scratch: Path) -> list[str]:
    """Gives the paths that could not be read, or that shrank as they were."""
    packer, tops = _Packer(tar), contents.tops(venture)
    label = {"format": contents.FORMAT, "solvent": version("solvent"), "at": stamp(venture.now())}
    packer.add_own(contents.LABEL, json.dumps(label).encode(), venture.now().timestamp())
    packer.add_own(contents.ENV, contents.env(venture), venture.now().timestamp())
    # The journal cites the log, and the log cites frozen files. Each is taken before what it cites.
    if journal := tops.pop("journal", None):
        packer.add_all(journal, "journal")
    database = scratch / "solvent.db"
    save_copy(venture.store, database, venture.migrations)
    database.chmod(0o600)
    packer.add_all(database, contents.DATABASE, lambda _: False)
    database.unlink()
    apart = {contents.CHECKPOINTS, *(f".solvent/{part.folder}" for part in venture.parts(BackedUpAsCopy))}
    for name, top in tops.items():
        packer.add_all(top, name, lambda path: path in apart or contents.is_left_out(path))
    for part in venture.parts(BackedUpAsCopy):
        for original, copy in part.copies(venture, scratch):
            packer.add_all(copy, str(original.relative_to(venture.folder.root)))
    with locked(checkpoints := venture.folder.root / contents.CHECKPOINTS):
        packer.add_all(checkpoints.resolve(), contents.CHECKPOINTS)
    return packer.missed


class _Padded(io.RawIOBase):
    """A tar header has promised a size, which a file that shrinks must still fill."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.shrank = False

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self.shrank |= len(data) < size
        return data.ljust(size, b"\0")


class _Packer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self.missed: list[str] = []
        self._tar = tar
        self._linked: dict[tuple[int, int], str] = {}

    def add_own(self, path: str, data: bytes, at: float) -> None:
        info = tarfile.TarInfo(path)
        info.size, info.mode, info.mtime = len(data), 0o600, int(at)
        self._tar.addfile(info, io.BytesIO(data))

    def add_all(self, top: Path, path: str, skip: Callable[[str], bool] = contents.is_left_out) -> None:
        for node in tree.walk(top, path, self.missed, skip):
            with ExitStack() as stack:
                try:
                    info, content = self._read(node, stack)
                except FileNotFoundError:
                    continue
                except OSError:
                    self.missed.append(node.path)
                    continue
                self._tar.addfile(info, content)
                if isinstance(content, _Padded) and content.shrank:
                    self.missed.append(node.path)
            self._tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with every file

    def _read(self, node: tree.Node, stack: ExitStack) -> tuple[tarfile.TarInfo, io.BytesIO | _Padded | None]:
        info, found = tarfile.TarInfo(node.path), node.found
        info.mode, info.mtime = found.st_mode & 0o777, int(found.st_mtime)
        if stat.S_ISDIR(found.st_mode):
            info.type = tarfile.DIRTYPE
        elif stat.S_ISLNK(found.st_mode):
            if not contents.may_be_a_link(node.path):
                raise PermissionError(node.path)
            info.type, info.linkname = tarfile.SYMTYPE, os.readlink(node.name, dir_fd=node.parent)
        elif found.st_nlink > 1 and (first := self._linked.get((found.st_dev, found.st_ino))):
            info.type, info.linkname = tarfile.LNKTYPE, first
        else:
            file = stack.enter_context(node.open())
            if found.st_nlink > 1:
                self._linked[found.st_dev, found.st_ino] = node.path
            if (size := os.fstat(file.fileno()).st_size) > READ_WHOLE:
                info.size = size
                return info, _Padded(file)
            info.size = len(data := file.read(size))
            return info, io.BytesIO(data)
        return info, None
