"""Copies of an app's data, which its code wrote and strangers shaped: no link is followed, and no file is parsed."""

import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from solvent.core.errors import SolventError
from solvent.sandbox import safe_files, tree
from solvent.store.venture import Venture
from solvent.storefront.apps import places

_TRIES = 5


def _nodes(source: Path) -> Iterator[tree.Node]:
    return (node for node in tree.walk(source, ".", []) if node.path != ".") if source.is_dir() else iter(())


def _state(source: Path) -> dict[str, tuple[int, int]]:
    files = (node for node in _nodes(source) if stat.S_ISREG(node.found.st_mode))
    return {node.path[2:]: (node.found.st_size, node.found.st_ctime_ns) for node in files}


def size(venture: Venture, name: str) -> int:
    return sum(size for size, _ in _state(places.data(venture, name)).values())


def search(venture: Venture, name: str, fits: Callable[[IO[bytes]], object]) -> Iterator[str]:
    """The paths of the files that fit, and of those that cannot be read."""
    for node in _nodes(places.data(venture, name)):
        try:
            if stat.S_ISREG(node.found.st_mode):
                with node.open() as content:
                    if fits(content):
                        yield node.path[2:]
        except OSError:
            yield node.path[2:]


def copy(venture: Venture, name: str, root: Path, folder: str = "") -> int:
    """Into `folder`, a prefix beneath `root`. Gives the number of files.

    A database and its journal belong together, so what changes meanwhile is copied again until all stands still.
    """
    source = places.data(venture, name)
    copied: dict[str, tuple[int, int]] = {}
    try:
        for _ in range(_TRIES):
            for node in _nodes(source):
                path, now = node.path[2:], (node.found.st_size, node.found.st_ctime_ns)
                if copied.get(path) != now:
                    with suppress(FileNotFoundError):
                        _copy(node, root, folder + path)
                        copied |= {path: now} if stat.S_ISREG(node.found.st_mode) else {}
            for path in copied.keys() - (present := _state(source)).keys():
                del copied[path]
                safe_files.remove(root, folder + path)
            if copied == present:
                break
    except OSError as error:
        raise SolventError(f"The data of {name} cannot be copied: {error.strerror}.") from error
    return len(copied)


def _copy(node: tree.Node, root: Path, path: str) -> None:
    if stat.S_ISDIR(node.found.st_mode):
        with safe_files.open_folder(root, path.split("/"), create=True):
            pass
    elif stat.S_ISREG(node.found.st_mode):
        with node.open() as content, tree.place(root, path, create=True) as (parent, name):
            tree.replace(parent, name, content, node.found.st_mode & 0o700 | 0o600)
