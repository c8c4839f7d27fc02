"""Erasing a person from files. No agent is at work meanwhile, but what they left is still not trusted."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import file_digest
from io import BufferedIOBase
from pathlib import Path

from solvent.connectors.mail import filing
from solvent.memory import index, of_venture
from solvent.memory.checkpoints import Checkpoints
from solvent.memory.snapshots import Files, locked
from solvent.runtime.erasing.person import Person
from solvent.sandbox import reader, tree
from solvent.store.venture import Venture

WINDOW = 20_000_000
_OVERLAP = 64 * 1024
_ATTACHMENT = re.compile(rf"{filing.FOLDER}/[0-9]+/[0-9]+-")


def erase(venture: Venture, person: Person, mails: Sequence[int], sent: Collection[str], missed: list[str]) -> int:
    """`sent` has the hashes of what was attached for them alone. Gives how many files changed."""
    folder, checkpoints = venture.folder, of_venture.checkpoints(venture)
    theirs = _received(folder.workspace.resolve(), checkpoints, mails)
    changed = _discard_frozen(Files(folder.files), person, {*theirs, *sent})
    with locked(shelf := folder.state / "submitted"):  # copies of frozen files, which are made again when needed
        for copy in shelf.iterdir():
            shutil.rmtree(copy)
    for top in (folder.state / "homes", folder.root / "journal", folder.workspace):
        spared = {f"{filing.FOLDER}/{number}" for number in mails if top == folder.workspace}
        changed += _clean_tree(top.resolve(), person, theirs, spared, missed)
    # The checkpoints and their mail come last: after a crash, a second try needs them to know their files.
    changed += checkpoints.erase(person.clean, theirs.keys())
    for number in mails:
        changed += _remove_mail(folder.workspace, number, missed)
    index.discard(of_venture.index_folder(venture))
    return changed


def _digest(node: tree.Node) -> str:
    with node.open() as file:
        return file_digest(file, "sha256").hexdigest()


def _received(workspace: Path, checkpoints: Checkpoints, mails: Sequence[int]) -> dict[str, int]:
    """The hash and size of each file of their mail, but for one that the workspace had first or others sent too."""
    if not mails:
        return {}
    folders = tuple(f"{filing.FOLDER}/{number}/" for number in mails)
    found, arrived = checkpoints.first_kept_in(folders), dict[str, int]()  # an agent may have tidied the mail away

    def regular() -> Iterator[tuple[str, tree.Node]]:
        return ((node.path[1:], node) for node in tree.walk(workspace, "", []) if stat.S_ISREG(node.found.st_mode))

    for path, node in regular():
        if path.startswith(folders) and node.found.st_size:
            with suppress(OSError):
                digest = _digest(node)
                found[digest], arrived[digest] = node.found.st_size, node.found.st_mtime_ns
    sizes = set(found.values())
    for path, node in regular():
        if node.found.st_size in sizes and not path.startswith(folders):
            with suppress(OSError):
                digest = _digest(node)
                if _ATTACHMENT.match(path) or node.found.st_mtime_ns < arrived.get(digest, 0):
                    found.pop(digest, None)
    return found


def _discard_frozen(files: Files, person: Person, digests: Collection[str]) -> int:
    """They are named by their hashes, so none can be edited."""
    doomed = [it for it in files if it in digests or person.clean(data := files.path(it).read_bytes()) != data]
    for digest in doomed:
        files.discard(digest)
    return len(doomed)


def _clean_tree(top: Path, person: Person, theirs: dict[str, int], spared: set[str], missed: list[str]) -> int:
    changed, renames = 0, []
    for node in tree.walk(top, top.name, missed, lambda path: path.partition("/")[2] in spared):
        try:
            if stat.S_ISLNK(node.found.st_mode):
                changed += _clean_link(node, person)
            elif stat.S_ISREG(node.found.st_mode):
                if node.found.st_size in theirs.values() and _digest(node) in theirs:
                    os.unlink(node.name, dir_fd=node.parent)
                    changed += 1
                    continue
                changed += _clean_file(node, person)
        except OSError:
            missed.append(node.path)
        if node.path != top.name and (name := person.without(node.name)) != node.name:
            renames.append((node.path, name))
    for path, name in reversed(renames):  # contents before their folder
        try:
            _rename(top, path.split("/")[1:], name)
        except OSError:
            missed.append(path)
    return changed + len(renames)


def _rename(top: Path, parts: list[str], name: str) -> None:
    parent = reader.open_folder(top, parts[:-1])
    try:
        taken = set(os.listdir(parent))  # noqa: PTH208 (a descriptor)
        while name in taken:
            name = f"_{name}"
        os.rename(parts[-1], name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        os.close(parent)


def _clean_link(node: tree.Node, person: Person) -> bool:
    target = os.readlink(node.name, dir_fd=node.parent)
    if (clean := person.without(target)) != target:
        os.unlink(node.name, dir_fd=node.parent)
        os.symlink(clean, node.name, dir_fd=node.parent)
    return bool(clean != target)


def _clean_file(node: tree.Node, person: Person) -> bool:
    """In place, so that its mode and its other names stay."""
    with node.open() as file:
        if node.found.st_size > WINDOW:
            return _overwrite(node, file, person)
        if (clean := person.clean(data := file.read())) != data:
            with _writable(node, file) as target:
                target.write(clean)
                target.truncate()
    return clean != data


def _overwrite(node: tree.Node, file: BufferedIOBase, person: Person) -> bool:
    """A window at a time, each judged with what originally stood on either side of it."""
    changed, before = False, b""
    for start in range(0, node.found.st_size, WINDOW):
        file.seek(start)
        data, after = file.read(WINDOW), file.read(_OVERLAP)
        clean = person.overwritten(before + data + after)[len(before) : len(before) + len(data)]
        if clean != data:
            with _writable(node, file) as target:
                target.seek(start)
                target.write(clean)
            changed = True
        before = (before + data[-_OVERLAP:])[-_OVERLAP:]
    return changed


@contextmanager
def _writable(node: tree.Node, opened: BufferedIOBase) -> Iterator[BufferedIOBase]:
    mode = stat.S_IMODE(node.found.st_mode)
    os.fchmod(opened.fileno(), mode | stat.S_IWUSR)
    try:
        with node.open(writing=True) as file:
            yield file
    finally:
        os.fchmod(opened.fileno(), mode)


def _remove_mail(workspace: Path, number: int, missed: list[str]) -> bool:
    try:
        parent = reader.open_folder(workspace, [filing.FOLDER])
        try:
            shutil.rmtree(str(number), dir_fd=parent)
        finally:
            os.close(parent)
    except FileNotFoundError:
        return False
    except (OSError, RecursionError):
        missed.append(f"workspace/{filing.FOLDER}/{number}")
    return True
