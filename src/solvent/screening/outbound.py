"""What is about to leave: the texts in some JSON, and the frozen files of a site or a repository."""

import mimetypes
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import islice
from typing import Any
from uuid import uuid4

from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate.action import Call
from solvent.memory import snapshots
from solvent.memory.own_files import DEPENDENCIES
from solvent.memory.snapshots import Files, Limits, Manifest
from solvent.sandbox import safe_files
from solvent.screening import repeats
from solvent.screening import screen as screening
from solvent.store.venture import Venture

LIMITS = Limits()
LARGEST_FILE = 25 << 20
MOST_LISTED = 40
_GRAPHQL = r"\s*(\{\s*\w+\s*[({]|(query|mutation|subscription|fragment)\b[\w\s]{0,80}[({])"


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def is_prose(name: str) -> bool:
    return name.lower().endswith((".txt", ".md", ".html", ".htm"))


def media_type(name: str) -> str:
    """A compressed file or a mail is plain bytes, and not what is inside it."""
    kind, encoding = mimetypes.guess_type(f"/{name}")
    return kind if kind and not encoding and not kind.startswith("message/") else "application/octet-stream"


def screened_prose(what: str, fields: Iterable[str]) -> str:
    """The fields that are sentences, as one text that has passed the checks for prose."""
    prose = "\n\n".join(text for text in fields if " " in text.strip() and not re.match(_GRAPHQL, text))
    screening.require_no_placeholders(what, prose)
    screening.require_honest(what, prose)
    return prose


def key_term(venture: Venture, title: str, secret: str) -> dict[str, str]:
    """For `Action.terms`, where the key decides the account. It tells two keys apart, and gives neither away."""
    key = venture.secrets.get(secret)
    return {title: f"fingerprint {sha256(key.encode()).hexdigest()[:8]}"} if key else {}


def mark(venture: Venture) -> str:
    """Put on whatever the venture creates at a service, since the owner's key also reaches what it did not."""
    with venture.store.write():
        if venture.store.get("publishing.mark") is None:
            venture.store.put("publishing.mark", f"solvent-{uuid4().hex[:12]}")
        return str(venture.store.get("publishing.mark"))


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
        screening.require_no_secrets(venture, "A file's name", (prefix + name).encode())
        screening.require_clean_file(venture, name, data := safe_files.read(workspace, prefix + name, LARGEST_FILE))
        screened[prefix + name] = sha256(data).hexdigest()
    manifest = snapshots.freeze(Files(venture.folder.files), workspace, screened, (), LIMITS)
    if {path: file["hash"] for path, file in manifest.items()} != screened:
        raise SolventError("The files changed while they were being read.", "Try again.")
    return {"files": manifest, "folder": prefix, **snapshots.left_out(left, manifest)}


def within(frozen: Mapping[str, Any]) -> Manifest:
    """By the names that the files are published under."""
    return {path.removeprefix(frozen["folder"]): file for path, file in frozen["files"].items()}


def of_action(venture: Venture, action_id: int) -> Manifest:
    return within(venture.store.value("SELECT frozen FROM actions WHERE id = ?", action_id))


def content(venture: Venture, manifest: Manifest, name: str) -> bytes:
    return Files(venture.folder.files).get(manifest[name]["hash"])


def screen(call: Call[Any], published: Manifest, is_read: Callable[[str], bool]) -> None:
    """When proposed, the changed files that people will read. When approved, all, for a secret that is new since."""
    venture, manifest = call.venture, within(call.frozen)
    for name in manifest:
        if call.request is not None:
            screening.require_clean_file(venture, name, content(venture, manifest, name))
        elif is_read(name) and manifest[name] != published.get(name):
            screening.require_no_placeholders(name, text := content(venture, manifest, name).decode(errors="replace"))
            screening.require_honest(name, _words(text))


def require_distinct(venture: Venture, manifest: Manifest, front: str, others: Mapping[str, int]) -> None:
    """`front` is the file that visitors see first. `others` are published now: each name, with its latest action."""

    def sample(files: Manifest) -> list[int]:
        stored = front in files and Files(venture.folder.files).path(files[front]["hash"]).exists()
        return (
            repeats.signature(_words(content(venture, files, front).decode(errors="replace"))).sample if stored else []
        )

    own = sample(manifest)
    for name, action_id in others.items():
        if repeats.alike(own, sample(of_action(venture, action_id))):
            raise SolventError(f"{front} is a near-duplicate of the one in {name}.", f"Update {name} instead.")


def _words(text: str) -> str:
    """Without a form's labels, such as "I'm not a robot", which are the visitor's words."""
    return re.sub(r"(?is)<(script|style|label)\b.*?(?:</\1>|\Z)|<[^<>]*>", " ", text)


def listing(manifest: Manifest, before: Manifest) -> str:
    """For a card: every file the first time, and after that what differs."""
    changes = snapshots.changes(before, manifest)
    lines = [
        f"{change.kind} {change.path}" + (f" ({manifest[change.path]['size']:,} B)" if change.path in manifest else "")
        for change in changes[:MOST_LISTED]
    ]
    more = [f"and {len(changes) - MOST_LISTED:,} more"] if len(changes) > MOST_LISTED else []
    size = sum(file["size"] for file in manifest.values())
    return "\n".join([f"{count(len(manifest), 'file')}, {size:,} bytes:", *lines, *more])
