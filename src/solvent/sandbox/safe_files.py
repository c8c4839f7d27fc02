"""Reads and writes workspace files from the trusted side, which must use nothing else.

An agent can swap any name there for a link or a FIFO at any moment. So each step down a path is taken from the open
folder above it, never through a link, and a file is judged by its open descriptor. `root` itself is trusted.
"""

import errno
import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from solvent.core.errors import SolventError

WORKSPACE = "/workspace"
MAX_DEPTH = 40

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


@dataclass(frozen=True, slots=True)
class Entry:
    """A regular file. `path` is from the root, and is valid Unicode."""

    path: str
    size: int
    mtime_ns: int
    ctime_ns: int
    executable: bool


def normal(path: str) -> str:
    """A path as an agent writes it, in the form that `walk` gives. The root is "."."""
    return "/".join(_parts(path)) or "."


def read(root: Path, path: str, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    data = _start_of(root, path, limit + 1)
    if len(data) > limit:
        raise SolventError(f"{path!r} is larger than {limit:,} bytes.", "Use a smaller file.")
    return data


def head(root: Path, path: str, limit: int) -> bytes | None:
    """The first `limit` bytes of a file, or None if it is missing or unsafe."""
    try:
        return _start_of(root, path, limit)
    except SolventError:
        return None


def walk(root: Path, path: str = ".", skip: Collection[str] = (), left: list[str] | None = None) -> Iterator[Entry]:
    """The regular files at or under `path`, by name within each folder. Nothing, if it is missing or a link.

    Left out are files and folders with a name in `skip`, with a name that is not UTF-8 (no log or prompt could hold
    it), or more than MAX_DEPTH folders down. Their paths are added to `left`, as are those of links.
    """
    parts = _parts(path)
    name, left = parts[-1] if parts else ".", [] if left is None else left
    with suppress(OSError), open_folder(root, parts[:-1]) as parent:
        yield from _visit(parent, name, "/".join(parts), skip, MAX_DEPTH, left)


def write(root: Path, path: str, data: bytes, *, executable: bool = False) -> None:
    """Make or replace a file in one step, with the folders above it. A link of that name is replaced, not followed."""
    *folders, name = _file_parts(path)
    draft = f".{os.urandom(8).hex()}.tmp"
    with _explained(path), open_folder(root, folders, create=True) as parent:
        fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755 if executable else 0o644, dir_fd=parent)
        try:
            with os.fdopen(fd, "wb") as file:
                file.write(data)
            os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
        except OSError:
            os.unlink(draft, dir_fd=parent)
            raise


def remove(root: Path, path: str) -> None:
    """Delete a file, if it is there."""
    *folders, name = _file_parts(path)
    with _explained(path), suppress(FileNotFoundError), open_folder(root, folders) as parent:
        os.unlink(name, dir_fd=parent)


@contextmanager
def closing(fd: int) -> Iterator[int]:
    """Closes a descriptor at the end of the block."""
    try:
        yield fd
    finally:
        os.close(fd)


def open_folder(root: Path, parts: Sequence[str], *, create: bool = False) -> AbstractContextManager[int]:
    """The descriptor of a folder under `root` that no link leads to. Raises OSError."""
    fd = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    for part in parts:
        with closing(fd) as parent:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=parent)
            fd = os.open(part, FOLDER, dir_fd=parent)
    return closing(fd)


def _start_of(root: Path, path: str, limit: int) -> bytes:
    *folders, name = _file_parts(path)
    with _explained(path), open_folder(root, folders) as parent, closing(os.open(name, FILE, dir_fd=parent)) as fd:
        found = os.fstat(fd)
        if not stat.S_ISREG(found.st_mode):
            raise SolventError(f"{path!r} is not a regular file.", "Name a file in the workspace.")
        with os.fdopen(fd, "rb", closefd=False) as file:
            return file.read(min(limit, found.st_size))


def _visit(parent: int, name: str, path: str, skip: Collection[str], depth: int, left: list[str]) -> Iterator[Entry]:
    # The agent may remove or lock anything while we look, and one such entry must not hide the others.
    with suppress(OSError):
        found = os.stat(name, dir_fd=parent, follow_symlinks=False)
        if stat.S_ISREG(found.st_mode):
            yield Entry(path, found.st_size, found.st_mtime_ns, found.st_ctime_ns, bool(found.st_mode & stat.S_IXUSR))
        elif stat.S_ISDIR(found.st_mode) and depth >= 0:
            with closing(os.open(name, FOLDER, dir_fd=parent)) as fd:
                for child in sorted(os.listdir(fd)):  # noqa: PTH208 (a descriptor)
                    below = f"{path}/{child}" if path else child
                    if child not in skip and _is_text(child):
                        yield from _visit(fd, child, below, skip, depth - 1, left)
                    else:
                        left.append(os.fsencode(below).decode(errors="backslashreplace"))
        else:
            left.append(path)


def _is_text(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)


def _parts(path: str) -> list[str]:
    inside = path.removeprefix(WORKSPACE) if f"{path}/".startswith(f"{WORKSPACE}/") else None
    parts = [part for part in (path if inside is None else inside).split("/") if part not in ("", ".")]
    if (inside is None and path.startswith("/")) or ".." in parts or "\0" in path or not _is_text(path):
        raise SolventError(f"{path!r} is not a path inside the workspace.", "Give one such as site/index.html.")
    return parts


def _file_parts(path: str) -> list[str]:
    if parts := _parts(path):
        return parts
    raise SolventError(f"{path!r} is the workspace itself.", "Name a file in it.")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise SolventError(f"There is no file {path!r} in the workspace.", "Check the path.") from error
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENOTDIR):
            cause = f"{path!r} is a link, or lies under something that is not a real folder."
            raise SolventError(cause, "Use the real file's path.") from error
        raise SolventError(f"{path!r} cannot be used: {error.strerror}.") from error
