"""Files to be sent are screened, then frozen, so that the owner approves the very bytes that leave."""

from collections.abc import Sequence

from solvent.connectors.mail import drafts
from solvent.core.errors import SolventError
from solvent.gate import action_records
from solvent.memory.snapshots import Files, Frozen, Manifest
from solvent.sandbox import safe_files
from solvent.screening import leaks, outbound, passages, placeholders
from solvent.store.venture import Venture

LARGEST = 18_000_000
"""Bytes of all attachments together. Encoded, that is the 25 MB that most providers take."""


def freeze(venture: Venture, paths: Sequence[str]) -> Manifest:
    contents, left = {}, LARGEST
    for path in dict.fromkeys(map(safe_files.normal, paths)):
        contents[path] = data = safe_files.read(venture.folder.workspace, path, LARGEST)
        if (left := left - len(data)) < 0:
            raise SolventError(f"The attachments are over {LARGEST:,} bytes together.", "Send fewer or smaller files.")
        _screen(venture, path, data)
    files = Files(venture.folder.files)
    return {path: Frozen(hash=files.put(data), size=len(data), executable=False) for path, data in contents.items()}


def thaw(venture: Venture, manifest: Manifest) -> dict[str, bytes]:
    return {path: Files(venture.folder.files).get(file["hash"]) for path, file in manifest.items()}


def new_words(venture: Venture, manifest: Manifest) -> list[str]:
    """The text of each file, unless a recent mail had the very same file, which was then read or approved."""
    recent = action_records.find(venture, drafts.SEND, states=["done"], last=100) if manifest else []
    sent = {file["hash"] for record in recent for file in drafts.envelope(record).files.values()}
    new = thaw(venture, {path: file for path, file in manifest.items() if file["hash"] not in sent})
    texts = {path: "\n".join(passages.of_file(path, data)) for path, data in new.items()}
    return [f"Attached file {path}:\n{text}" for path, text in texts.items() if text]


def _screen(venture: Venture, path: str, data: bytes) -> None:
    what = f"The attachment {path}"
    if not data:
        raise SolventError(f"{what} is empty.")
    leaks.require_clean_file(venture, what, data)
    if outbound.is_prose(path) and "template" not in path.lower():
        try:
            placeholders.require_no_placeholders(what, data.decode(errors="replace"))
        except SolventError as error:
            raise SolventError(error.cause, 'Fill it in, or put "template" in the name of the file.') from None
