"""An app's frozen folder. Its own files are frozen like a site's, and all the rest goes into one archive."""

import hashlib
import io
import json
import os
import shutil
import stat
import tarfile
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from posixpath import basename, dirname, join, normpath
from typing import Any

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.files import sync_folder
from solvent.memory.snapshots import Files, Manifest
from solvent.sandbox import safe_files, tree
from solvent.sandbox.scratch import scratch_folder
from solvent.screening import frozen_folder
from solvent.store.venture import Venture
from solvent.storefront.apps import places

MOST_FILES = 100_000
MOST_BYTES = 1_000_000_000
LARGEST_FILE = 200_000_000
_FRESH_S = 120
"""What was frozen this lately may be on its way to a request."""


@dataclass(frozen=True)
class FrozenApp:
    """As it is read from a deployment's `frozen`. A static site has no `run`."""

    run: str = ""
    folder: str = ""
    files: Manifest = field(default_factory=dict)
    dependencies: str = ""

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.files, self.dependencies], sort_keys=True).encode()).hexdigest()


def freeze(venture: Venture, path: str) -> Mapping[str, Any]:
    """A `FrozenFolder`, with the hash of its `dependencies`."""
    found = frozen_folder.freeze(venture, path, partial(_own, venture))
    files, folder = found["files"], found["folder"]
    return {"files": files, "folder": folder, "dependencies": _pack(venture, folder, files)}


def _own(venture: Venture, prefix: str, names: list[str]) -> Iterator[str]:
    """Without a virtualenv of any name, and what `pip install --target` put there."""
    environments = tuple(f"{dirname(name)}/" for name in names if basename(name) == "pyvenv.cfg")
    installed: set[str] = set()
    for record in (name for name in names if name.endswith(".dist-info/RECORD")):
        rows = (safe_files.head(venture.folder.workspace, prefix + record, 4 << 20) or b"").decode(errors="replace")
        paths = (row.rsplit(",", 2)[0].strip('"') for row in rows.splitlines())
        installed.update(normpath(join(dirname(dirname(record)), path)) for path in paths)
    return (name for name in names if name not in installed and not name.startswith(environments))


def _pack(venture: Venture, folder: str, own: Manifest) -> str:
    """The same files give the same archive. It keeps their times, without which Python would compile them anew."""
    own_caches = {join(dirname(path), "__pycache__") for path in own}

    def is_passed_over(path: str) -> bool:
        on_the_way = folder.startswith(f"{path}/") or path.startswith(folder)
        return not on_the_way or path in own or path in own_caches or basename(path) == ".git"

    missed: list[str] = []
    nodes = tree.walk(venture.folder.workspace.resolve(), ".", missed, lambda it: it != "." and is_passed_over(it[2:]))
    with scratch_folder(places.scratch(venture)) as scratch, (scratch / "archive").open("w+b") as archive:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for number, node in enumerate(nodes):
                if number > MOST_FILES or archive.tell() > MOST_BYTES or node.found.st_size > LARGEST_FILE:
                    limits = f"{MOST_FILES:,} files, {MOST_BYTES // 10**6:,} MB, and {LARGEST_FILE // 10**6} MB a file"
                    raise SolventError(f"Its dependencies are too large. The limits are {limits}.", "Install less.")
                if node.path.startswith(f"./{folder}"):
                    _add(venture, tar, node, node.path.removeprefix(f"./{folder}"))
        if missed:
            raise SolventError(f"{tree.shown(missed[0][2:])} cannot be read.", "Make it readable, or remove it.")
        archive.seek(0)
        digest = hashlib.file_digest(archive, "sha256").hexdigest()
        os.fsync(archive.fileno())
        places.dependencies(venture).mkdir(parents=True, exist_ok=True)
        (scratch / "archive").replace(places.dependencies(venture) / digest)
    sync_folder(places.dependencies(venture))
    return digest


def _add(venture: Venture, tar: tarfile.TarFile, node: tree.Node, name: str) -> None:
    info, content = tarfile.TarInfo(name), b""
    try:
        if stat.S_ISDIR(node.found.st_mode):
            info.type = tarfile.DIRTYPE
        elif stat.S_ISLNK(node.found.st_mode):
            info.type, info.linkname = tarfile.SYMTYPE, os.readlink(node.name, dir_fd=node.parent)
        else:
            with node.open() as file:
                content = file.read(node.found.st_size)
            info.size, info.mtime = len(content), max(int(node.found.st_mtime), 0)
            info.mode = 0o755 if node.found.st_mode & stat.S_IXUSR else 0o644
    except OSError as error:
        raise SolventError(f"{tree.shown(name)} cannot be read: {error.strerror}.", "Try again.") from error
    if venture.secrets.found_in(content):
        raise SolventError(f"{tree.shown(name)} contains one of the owner's secrets.", "Leave it out.")
    tar.addfile(info, io.BytesIO(content))
    tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with every file


def unpack(venture: Venture, app: FrozenApp) -> Path:
    """The whole folder. It is made if it is not there, as after a restore."""
    if (ready := places.unpacked(venture) / app.key).exists():
        return ready
    with locks.waiting_for(venture.folder.lock("unpack")), scratch_folder(places.scratch(venture)) as scratch:
        if ready.exists():
            return ready
        (draft := scratch / "app").mkdir()
        try:
            _extract(Files(places.dependencies(venture)).path(app.dependencies), draft)
        except (OSError, tarfile.TarError) as error:
            raise SolventError(f"Its dependencies cannot be unpacked: {error}.", "Deploy it again.") from error
        for path, file in app.files.items():
            content = Files(venture.folder.files).get(file["hash"])
            safe_files.write(draft, path.removeprefix(app.folder), content, executable=file["executable"])
        ready.parent.mkdir(exist_ok=True)
        draft.rename(ready)
    return ready


def _extract(archive: Path, into: Path) -> None:
    """Follows no link: they mean something only inside the sandbox."""
    with tarfile.open(archive, "r|") as tar:
        for info in tar:
            with tree.place(into, info.name) as (parent, name):
                if info.isdir():
                    os.mkdir(name, dir_fd=parent)
                elif info.issym():
                    os.symlink(info.linkname, name, dir_fd=parent)
                elif content := tar.extractfile(info):
                    tree.replace(parent, name, content, info.mode)
                    os.utime(name, (info.mtime, info.mtime), dir_fd=parent, follow_symlinks=False)
            tar.members.clear()  # type: ignore[attr-defined]


def keep_only(venture: Venture, stored: Collection[FrozenApp], ready: Collection[FrozenApp]) -> None:
    """Deletes the archives of all but `stored`, and the unpacked folders of all but `ready`."""

    def others(folder: Path, kept: set[str]) -> list[Path]:
        return [it for it in folder.glob("*") if it.name not in kept and time.time() - it.stat().st_ctime > _FRESH_S]

    with locks.waiting_for(venture.folder.lock("unpack")), scratch_folder(places.scratch(venture)) as scratch:
        for archive in others(places.dependencies(venture), {app.dependencies for app in stored}):
            archive.unlink()
        for folder in others(places.unpacked(venture), {app.key for app in ready}):
            shutil.move(folder, scratch)  # in one step, so that half a folder is never taken for a whole one
