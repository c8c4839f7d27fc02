"""Refuses data that holds a secret, even inside an archive. `what` names it in the refusal, such as "The mail"."""

import io
import re
from collections.abc import Iterator
from importlib import import_module
from typing import IO

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.screening.keys import keys_in
from solvent.store.venture import Venture

LARGEST_UNPACKED = 100_000_000
_DEEPEST = 4
_STREAMS = {rb"\x1f\x8b": "gzip", rb"\xfd7zXZ\0": "lzma", rb"BZh\d1AY&SY": "bz2"}


def require_no_secrets(venture: Venture, what: str, data: bytes) -> None:
    """The refusal never quotes what it found."""
    if venture.secrets.found_in(data):
        raise SolventError(f"{what} contains one of the owner's secrets.", "Leave it out.")
    for found, kind in keys_in(data):
        number = data.count(b"\n", 0, found.start()) + 1
        raise SolventError(f"{what} contains what looks like {kind}, on line {number}.", "Leave it out.")


def require_clean_file(
    venture: Venture, what: str, data: bytes, allowance: int = LARGEST_UNPACKED, depth: int = 0
) -> int:
    """Also unpacks archives and Office files, up to `allowance` bytes in all. Gives what is left of that."""
    if (allowance := allowance - len(data)) < 0 or depth > _DEEPEST:
        raise SolventError(f"{what} unpacks to more than can be checked.", "Send fewer or smaller files.")
    require_no_secrets(venture, what, data)
    try:
        for name, file in _members(data):
            inner = f"{what} ({line(name, 80)})" if name else what
            allowance = require_clean_file(venture, inner, file.read(allowance + 1), allowance, depth + 1)
    except SolventError:
        raise
    except Exception as error:  # the five libraries raise a dozen kinds between them, and each means the same
        cause = f"{what} cannot be unpacked to be checked: {line(str(error))}."
        raise SolventError(cause, "Make it again, unencrypted.") from error
    return allowance


def _members(data: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file in an archive, with its name if it has one."""
    packed = io.BytesIO(data)
    if module := next((name for start, name in _STREAMS.items() if re.match(start, data)), None):
        with import_module(module).open(packed) as stream:
            yield "", stream
    elif data.startswith(b"PK\x03\x04"):
        import zipfile

        with zipfile.ZipFile(packed) as zipped:
            yield from ((entry.filename, zipped.open(entry)) for entry in zipped.infolist())
    elif data.startswith((b"ustar\0", b"ustar  \0"), 257):
        import tarfile

        with tarfile.open(fileobj=packed, mode="r:", errors="replace") as tar:
            yield from ((entry.name, file) for entry in tar if entry.isfile() and (file := tar.extractfile(entry)))
