"""A workspace folder that is frozen to be published, as a site or a repository: its checks, and its card."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import Any

from solvent.core.decoder import decode
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate import action_records
from solvent.gate.action import Call
from solvent.memory import snapshots
from solvent.memory.own_files import DEPENDENCIES
from solvent.memory.snapshots import Files, Limits, Manifest
from solvent.sandbox import safe_files
from solvent.screening import leaks, passages, placeholders, repeats
from solvent.store.venture import Venture

LIMITS = Limits()
LARGEST_FILE = 25 << 20
MOST_LISTED = 40


@dataclass(frozen=True)
class FrozenFolder:
    files: Manifest
    """By path from the workspace."""
    folder: str

    def published(self) -> Manifest:
        """By the names that the files are published under."""
        return {path.removeprefix(self.folder): file for path, file in self.files.items()}


def freeze(venture: Venture, path: str, choose: Callable[[str, list[str]], Iterable[str]]) -> dict[str, Any]:
    """`choose` is given the folder's prefix and the names within it. A file with a secret is never stored."""
    workspace, folder = venture.folder.workspace, safe_files.normal(path)
    if folder == ".":
        raise SolventError("The workspace itself holds your notes and customers' mail.", "Name a folder inside it.")
    prefix = f"{folder}/"
    left: list[str] = []
    walked = islice(safe_files.walk(workspace, folder, DEPENDENCIES, left), LIMITS.files * 4)
    sizes = {entry.path.removeprefix(prefix): entry.size for entry in walked if entry.path.startswith(prefix)}
    names = list(choose(prefix, list(sizes))) if len(sizes) < LIMITS.files * 4 else list(sizes)
    if not names:
        raise SolventError(f"There is no folder {folder!r} with files to publish.", "Links do not count.")
    if len(names) > LIMITS.files or sum(sizes[name] for name in names) > LIMITS.bytes:
        raise SolventError(f"That is over {LIMITS.files:,} files or {LIMITS.bytes // 10**6} MB.", "Publish less.")
    screened = {}
    for name in names:
        if not name.isprintable() or "\\" in name:
            raise SolventError(f"The name {name!r} has a character that cannot be published.", "Rename the file.")
        leaks.require_no_secrets(venture, "A file's name", (prefix + name).encode())
        leaks.require_clean_file(venture, name, data := safe_files.read(workspace, prefix + name, LARGEST_FILE))
        screened[prefix + name] = sha256(data).hexdigest()
    manifest = snapshots.freeze(Files(venture.folder.files), workspace, screened, (), LIMITS)
    if {path: file["hash"] for path, file in manifest.items()} != screened:
        raise SolventError("The files changed while they were being read.", "Try again.")
    return {**vars(FrozenFolder(manifest, prefix)), **snapshots.left_out(left, manifest)}


def of_call(call: Call[Any]) -> Manifest:
    return call.frozen_as(FrozenFolder).published()


def of_action(venture: Venture, action_id: int | None) -> Manifest:
    """Empty if there is no such action."""
    record = action_records.get(venture, action_id) if action_id else None
    return decode(FrozenFolder, record.frozen).published() if record else {}


def content(venture: Venture, manifest: Manifest, name: str) -> bytes:
    return Files(venture.folder.files).get(manifest[name]["hash"])


def check(call: Call[Any]) -> None:
    """Searches an approved folder again for secrets, since the owner may have added one."""
    if call.request is not None:
        for name in (manifest := of_call(call)):
            leaks.require_clean_file(call.venture, name, content(call.venture, manifest, name))


def require_real_links(call: Call[Any], published: Manifest) -> None:
    for name in (manifest := of_call(call)):
        if name.lower().endswith((".html", ".htm")) and manifest[name] != published.get(name):
            placeholders.require_real_links(name, content(call.venture, manifest, name).decode(errors="replace"))


def new_words(call: Call[Any], published: Manifest, *, scripts: bool = False) -> str:
    """The paragraphs that were not in the files which it changes or removes. `scripts` adds what those may show."""

    def paragraphs(files: Manifest, other: Manifest) -> Iterator[str]:
        for name, file in files.items():
            if file != other.get(name) and Files(call.venture.folder.files).path(file["hash"]).exists():
                data = content(call.venture, files, name)
                is_script = scripts and name.lower().endswith((".js", ".mjs", ".json"))
                yield from (
                    passages.of_script(data.decode(errors="replace")) if is_script else passages.of_file(name, data)
                )

    manifest = of_call(call)
    old = set(paragraphs(published, manifest))
    return "\n".join(dict.fromkeys(it for it in paragraphs(manifest, published) if it not in old))


def require_distinct(call: Call[Any], front: str, others: Mapping[str, int]) -> None:
    """`front` is the file that visitors see first. `others` are published now: each name, with its latest action."""
    venture = call.venture

    def sample(files: Manifest) -> list[int]:
        stored = front in files and Files(venture.folder.files).path(files[front]["hash"]).exists()
        words = passages.of_file(front, content(venture, files, front)) if stored else []
        return repeats.signature(" ".join(words)).sample

    own = sample(of_call(call))
    for name, action_id in others.items():
        if repeats.alike(own, sample(of_action(venture, action_id))):
            raise SolventError(f"{front} is a near-duplicate of the one in {name}.", f"Update {name} instead.")


def listing(call: Call[Any], before: Manifest) -> str:
    """For a card: every file the first time, and after that what differs."""
    changes = snapshots.changes(before, manifest := of_call(call))
    lines = [
        f"{change.kind} {change.path}" + (f" ({manifest[change.path]['size']:,} B)" if change.path in manifest else "")
        for change in changes[:MOST_LISTED]
    ]
    more = [f"and {len(changes) - MOST_LISTED:,} more"] if len(changes) > MOST_LISTED else []
    size = sum(file["size"] for file in manifest.values())
    return "\n".join([f"{count(len(manifest), 'file')}, {size:,} bytes:", *lines, *more])
