"""What a checkpoint knows of a workspace: its files, folders and links, and what it could not keep."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from solvent.memory.own_files import DEPENDENCIES
from solvent.memory.snapshots import Change
from solvent.sandbox import safe_files, tree

Item = dict[str, Any]
"""A file has `hash`, `size`, `executable` and `mode`, a folder only `mode`, and a link only `link`."""


@dataclass(frozen=True)
class Manifest:
    items: dict[str, Item]
    left_out: list[str]
    """Too large, too many or unreadable."""
    skipped: list[str] | None
    """Caches. None in the first format, which went by names, and kept no folder, link or mode."""

    def unknown(self, paths: dict[str, Item]) -> set[str]:
        """The paths that it left out or skipped, and so cannot say were absent."""
        gaps = {*self.left_out, *(self.skipped or ())}
        return {
            path
            for path, item in paths.items()
            if path not in self.items
            and (is_under(path, gaps) or (self.skipped is None and not _in_first_format(path, item)))
        }


def _in_first_format(path: str, item: Item) -> bool:
    parts = path.split("/")
    names = DEPENDENCIES | (set() if parts[0] in ("agents", "memory", "skills") else {"build", "dist", "target"})
    plain = tree.shown(path) == path and len(parts) <= safe_files.MAX_DEPTH + 2
    return "hash" in item and plain and names.isdisjoint(parts)


def is_folder(item: Item | None) -> bool:
    return item is not None and item.keys() == {"mode"}


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def is_under(path: str, tops: Collection[str]) -> bool:
    return path in tops or any(folder in tops for folder in folders_above(path))


def repository_of(path: str) -> str | None:
    """The folder of git's own in which it lies."""
    return found[1] if (found := re.match(r"(.*?\.git)/", path, re.DOTALL)) else None


def differing(old: dict[str, Item], new: dict[str, Item]) -> list[str]:
    """The paths that differ, each folder before its contents. The first format kept no modes to compare."""

    def same(one: Item | None, other: Item | None) -> bool:
        if one and other and "hash" in one and "hash" in other:
            return all(one[key] == other[key] for key in one.keys() & other.keys())
        return one == other

    return sorted(path for path in old.keys() | new.keys() if not same(old.get(path), new.get(path)))


def described(paths: Collection[str], old: dict[str, Item], new: dict[str, Item]) -> list[Change]:
    """For people: a folder that came or went with its contents is not named, and git's own files count as one."""
    filled = {path.rpartition("/")[0] for path in (*old, *new)}
    named = {
        repository_of(path) or path
        for path in paths
        if path not in filled or (path in old and path in new) or not is_folder(old.get(path) or new.get(path))
    }
    return [Change(it, "added" if it not in old else "removed" if it not in new else "changed") for it in sorted(named)]
