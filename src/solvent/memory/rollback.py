"""Making a workspace like a manifest. Only what the manifest of its present state holds is removed or replaced."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from solvent.memory.manifests import Item, Manifest, differing, folders_above, is_folder, is_under
from solvent.memory.snapshots import Files
from solvent.sandbox import tree


def apply(workspace: Path, files: Files, found: Manifest, target: Manifest) -> tuple[list[str], dict[str, str]]:
    """Gives the paths that changed, and why each of the others is not as it was."""
    now, wanted, unknown = found.items, target.items, target.unknown(found.items)
    needed = {folder for path in wanted for folder in folders_above(path)}
    if target.skipped is None:  # It lists no folders, but its files imply them.
        wanted = wanted | {path: now[path] if is_folder(now.get(path)) else {"mode": 0o755} for path in needed}
        unknown -= needed
    due = [path for path in differing(now, wanted) if path not in unknown]
    for path in due:  # A damaged copy must come to light while the workspace is still whole.
        if "hash" in wanted.get(path, ()):
            files.get(wanted[path]["hash"])
    if target.skipped is None:  # and those go that held only what goes
        emptied = {folder for path in due if path not in wanted for folder in folders_above(path)}
        due = sorted({*due, *(emptied - needed)})
    done, left = set[str](), _gaps(found, target, unknown)

    # Removals go first: a file may stand where a folder is wanted.
    for path in reversed(due):
        if path in now and (path not in wanted or is_folder(now[path]) != is_folder(wanted[path])):
            with suppress(OSError), _opened(workspace, path) as (parent, name):  # a folder may hold what must stay
                (os.rmdir if is_folder(now[path]) else os.unlink)(name, dir_fd=parent)
                done.add(path)
    for path in filter(wanted.__contains__, due):
        try:
            with _opened(workspace, path) as (parent, name):
                if _put(parent, name, wanted[path], files, saved=path in now):
                    done.add(path)
        except OSError as error:
            if not is_under(path, left):
                left[path] = f"not put back: {error.strerror or error}"
    return sorted(done), dict(sorted(left.items()))


def _gaps(found: Manifest, target: Manifest, unknown: set[str]) -> dict[str, str]:
    listed = {*target.left_out, *(target.skipped or ())}
    unlisted = (path for path in unknown if not is_folder(found.items[path]) and not is_under(path, listed))
    return {
        **dict.fromkeys(unlisted, "left as it is: this older checkpoint did not cover it"),
        **dict.fromkeys(target.left_out, "not in the checkpoint: too large, too many or unreadable"),
        **dict.fromkeys(found.left_out, "left as it is: too large, too many or unreadable, so no undo could hold it"),
        **dict.fromkeys((*(target.skipped or ()), *(found.skipped or ())), "a cache, which checkpoints skip"),
    }


@contextmanager
def _opened(workspace: Path, path: str) -> Iterator[tuple[int, str]]:
    with tree.place(workspace, path, create=True) as (parent, name), tree.writable(parent):
        yield parent, name


def _put(parent: int, name: str, item: Item, files: Files, *, saved: bool) -> bool:
    """`saved` is whether the undo holds what has this name."""
    if not saved:
        with suppress(FileNotFoundError):
            os.stat(name, dir_fd=parent, follow_symlinks=False)
            if is_folder(item):
                return False
            raise FileExistsError("something that no undo holds is in its place")
    if is_folder(item):
        with suppress(FileExistsError):
            os.mkdir(name, dir_fd=parent)
        folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            os.fchmod(folder, item["mode"])
        finally:
            os.close(folder)
    elif "link" in item:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=parent)
        os.symlink(item["link"], name, dir_fd=parent)
    else:
        mode = item.get("mode", 0o755 if item["executable"] else 0o644)
        tree.replace(parent, name, io.BytesIO(files.get(item["hash"])), mode)
    return True
