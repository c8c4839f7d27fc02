"""Walks agents' folders exactly: unlike `safe_files`, it lists folders, links and any name. No link is followed."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from solvent.sandbox.safe_files import FILE, FOLDER, closing, open_folder

DEEPEST = 100
SQLITE = b"SQLite format 3\0"
"""How a database starts."""
JOURNALS = ("-wal", "-journal", "-shm")
"""The endings of the files that belong with a SQLite database."""


@dataclass(frozen=True)
class Node:
    """A file, a folder or a link. `parent` is open only until the walk goes on."""

    path: str
    parent: int
    name: str
    found: os.stat_result

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return opened(self.parent, self.name)


@contextmanager
def opened(parent: int, name: str) -> Iterator[IO[bytes]]:
    """The name may have been swapped since it was listed, so this checks again that it is a regular file."""
    with closing(os.open(name, FILE, dir_fd=parent)) as fd:
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            raise FileNotFoundError(name)
        with os.fdopen(fd, "rb", closefd=False) as file:
            yield file


@contextmanager
def place(root: Path, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The open folder above a path, and its name there."""
    *folders, name = parts = path.split("/")
    if {"", ".", ".."} & set(parts):
        raise FileNotFoundError(path)
    with open_folder(root, folders, create=create) as parent:
        yield parent, name


def read(root: Path, path: str, limit: int) -> bytes:
    with place(root, path) as (parent, name), opened(parent, name) as file:
        return file.read(limit)


@contextmanager
def writable(folder: int) -> Iterator[None]:
    """Lets a read-only folder be changed for a moment."""
    mode = stat.S_IMODE(os.fstat(folder).st_mode)
    if locked := not mode & stat.S_IWUSR:
        os.fchmod(folder, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        if locked:
            os.fchmod(folder, mode)


def replace(parent: int, name: str, content: IO[bytes], mode: int) -> None:
    """Makes or replaces a file in one step."""
    draft = f".{os.urandom(8).hex()}.tmp"
    fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent)
    try:
        with os.fdopen(fd, "wb") as file:
            shutil.copyfileobj(content, file)
            os.fchmod(fd, mode & 0o777)
        os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
    except BaseException:
        os.unlink(draft, dir_fd=parent)
        raise


def shown(path: str) -> str:
    """With each byte that is not UTF-8 written as an escape, so that it can be printed and stored."""
    return os.fsencode(path).decode(errors="backslashreplace")


def walk(
    top: Path,
    path: str,
    missed: list[str],
    skip: Callable[[str], bool] = lambda _: False,
    skip_folder: Callable[[str, list[str]], bool] = lambda _path, _names: False,
) -> Iterator[Node]:
    """`top`, which is called `path`, and all beneath it, each folder before its contents.

    `skip_folder` is given the names in one too. What cannot be entered is added to `missed`. What vanishes is not.
    """

    def visit(parent: int, name: str, path: str) -> Iterator[Node]:
        if skip(path):
            return
        try:
            found = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
                yield Node(path, parent, name, found)
            elif stat.S_ISDIR(found.st_mode) and path.count("/") >= DEEPEST:
                missed.append(path)
            elif stat.S_ISDIR(found.st_mode):
                with closing(os.open(name, FOLDER, dir_fd=parent)) as fd:
                    if not skip_folder(path, names := sorted(os.listdir(fd))):  # noqa: PTH208 (a descriptor)
                        yield Node(path, parent, name, found)
                        for child in names:
                            yield from visit(fd, child, f"{path}/{child}")
        except FileNotFoundError:
            return
        except OSError:
            missed.append(path)

    with closing(os.open(top.parent, os.O_PATH | os.O_DIRECTORY)) as above:
        yield from visit(above, top.name, path)
