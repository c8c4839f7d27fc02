"""Encryption with age. The plaintext only ever passes through a pipe."""

import gzip
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyrage
from pyrage.x25519 import Identity, Recipient  # type: ignore[import-not-found,unused-ignore]

from solvent.core.errors import SolventError
from solvent.core.layout import read_owner_file
from solvent.ops.backup import passphrase

Cipher = Callable[[BinaryIO, BinaryIO], None]
"""Reads all of the first stream, and writes the second."""


@dataclass(frozen=True)
class Seal:
    encrypt: Cipher
    decrypt: Cipher


def by_passphrase(words: str) -> Seal:
    return Seal(partial(passphrase.encrypt, passphrase=words), partial(passphrase.decrypt, passphrase=words))


def by_public_keys(keys: Sequence[str]) -> Seal:
    """One more key, which is never stored, lets this process alone open the backup to verify it."""
    own = Identity.generate()
    try:
        recipients = [*map(Recipient.from_str, keys), own.to_public()]
    except pyrage.RecipientError:
        raise SolventError("solvent.toml: a key in backup.keys is mistyped.", "Copy it again.") from None

    def encrypt(source: BinaryIO, target: BinaryIO) -> None:
        try:
            pyrage.encrypt_io(source, target, recipients)
        except pyrage.EncryptError as error:  # which is how it reports a failed write
            raise OSError(str(error)) from error

    return Seal(encrypt, partial(_decrypt, [own]))


def key_file(path: Path) -> Cipher:
    try:
        found = [Identity.from_str(key) for key in re.findall(r"AGE-SECRET-KEY-1\w+", read_owner_file(path))]
    except pyrage.IdentityError:
        raise SolventError(f"The key in {path} is mistyped.", "Copy it again.") from None
    if not found:
        raise SolventError(f"{path} holds no age private key.", "It needs a line that starts AGE-SECRET-KEY-1.")
    return partial(_decrypt, found)


def _decrypt(identities: list[Identity], source: BinaryIO, target: BinaryIO) -> None:
    try:
        pyrage.decrypt_io(source, target, identities)
    except (pyrage.DecryptError, OSError) as error:
        if "No matching keys" in str(error):
            raise SolventError("That is the wrong key for this backup.", "Use one that was in backup.keys.") from None
        raise passphrase.Damaged from error


def new_key(path: Path) -> str:
    """Writes the private key as age-keygen does, and gives the public one."""
    key = Identity.generate()
    try:
        with open(path, "x", opener=partial(os.open, mode=0o600)) as file:
            file.write(f"# public key: {key.to_public()}\n{key}\n")
    except FileExistsError:
        raise SolventError(f"{path} exists, and backups may depend on it.", "Name a new file.") from None
    return str(key.to_public())


def is_sealed(path: Path) -> bool:
    return path.is_file() and _start(path).startswith(passphrase.AGE)


def needs_passphrase(path: Path) -> bool:
    if not is_sealed(path):
        cause = f"{path} is not a backup, or its start is damaged." if path.exists() else f"There is no file {path}."
        raise SolventError(cause, "Name a file that `solvent backup` made.")
    return _start(path) == passphrase.START


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(passphrase.START))


@contextmanager
def _pipe() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as outlet, os.fdopen(writing, "wb") as inlet:
        yield outlet, inlet


def _pump(cipher: Cipher, source: BinaryIO, target: BinaryIO, end: BinaryIO) -> None:
    """Closing its end of the pipe frees the other thread, however this one ends."""
    with end:
        cipher(source, target)


@contextmanager
def writing(target: BinaryIO, encrypt: Cipher) -> Iterator[tarfile.TarFile]:
    with _pipe() as (outlet, inlet), ThreadPoolExecutor(1) as thread:
        work = thread.submit(_pump, encrypt, outlet, target, outlet)
        try:
            # Higher levels take several times as long to save a tenth.
            with inlet, gzip.GzipFile("", "wb", 1, inlet) as packed, tarfile.open(None, "w", packed) as tar:
                yield tar
        except BrokenPipeError:
            work.result()
            raise
        work.result()


@contextmanager
def reading(path: Path, decrypt: Cipher) -> Iterator[tarfile.TarFile]:
    """Only when the block ends without an error is the archive known to be whole."""
    try:
        with path.open("rb") as source, _pipe() as (outlet, inlet), ThreadPoolExecutor(1) as thread:
            work = thread.submit(_pump, decrypt, source, inlet, inlet)
            try:
                with outlet, gzip.GzipFile("", "rb", fileobj=outlet) as packed:
                    with tarfile.open(None, "r:", packed) as tar:
                        yield tar
                    packed.seek(0, os.SEEK_END)
            except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
                if isinstance(cause := work.exception(), SolventError):
                    raise cause from None
                raise passphrase.Damaged from error
            work.result()
    except passphrase.Damaged:
        raise SolventError(f"{path} is damaged, cut short or not a backup.", "Use another copy of it.") from None
