"""The age format (age-encryption.org/v1) with a passphrase, as a stream. pyrage does this only in memory."""

import hashlib
import hmac
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from solvent.core.errors import SolventError

AGE = b"age-encryption.org/v1\n"
START = AGE + b"-> scrypt "
WORK = 18
"""age's own default: 2**18 rounds, in 256 MB."""
MOST_WORK = 20
_CHUNK, _TAG = 64 * 1024, 16
_HEADER = re.compile(rb"(.+?\n-> scrypt ([A-Za-z0-9+/]{22}) ([1-9][0-9]?)\n([A-Za-z0-9+/]{43})\n---) (\S{43})\n")


class Damaged(Exception):
    pass


def encrypt(source: BinaryIO, target: BinaryIO, passphrase: str) -> None:
    key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, WORK).encrypt(bytes(12), key, None)
    header = START + b"%s %d\n%s\n---" % (_encoded(salt), WORK, _encoded(wrapped))
    target.write(header + b" " + _signature(key, header) + b"\n" + nonce)
    cipher = ChaCha20Poly1305(_derived(key, nonce, b"payload"))
    for place, chunk in _chunks(source, _CHUNK):
        target.write(cipher.encrypt(place, chunk, None))


def decrypt(source: BinaryIO, target: BinaryIO, passphrase: str) -> None:
    found = _HEADER.fullmatch(b"".join(source.readline(100) for _ in range(4)))
    if not found or int(found[3]) > MOST_WORK:
        raise Damaged
    header, salt, work, wrapped, signature = found.groups()
    try:
        key = _wrapper(passphrase, b64decode(salt + b"=="), int(work)).decrypt(
            bytes(12), b64decode(wrapped + b"="), None
        )
    except InvalidTag:
        raise SolventError("That is the wrong passphrase for this backup.", "Try again.") from None
    if not hmac.compare_digest(signature, _signature(key, header)):
        raise Damaged
    cipher = ChaCha20Poly1305(_derived(key, source.read(16), b"payload"))
    try:
        for place, chunk in _chunks(source, _CHUNK + _TAG):
            target.write(cipher.decrypt(place, chunk, None))
    except InvalidTag:
        raise Damaged from None


def _chunks(source: BinaryIO, size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each with its nonce, which numbers it and marks the last, so that none can be moved or cut off."""
    chunk = source.read(size)
    for number in count():
        following = source.read(size)
        yield number.to_bytes(11) + bytes([not following]), chunk
        if not (chunk := following):
            return


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    typed, salted = passphrase.encode(errors="surrogateescape"), b"age-encryption.org/v1/scrypt" + salt
    return ChaCha20Poly1305(hashlib.scrypt(typed, salt=salted, n=2**work, r=8, p=1, maxmem=2**31 - 1, dklen=32))


def _derived(key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(key)


def _signature(key: bytes, header: bytes) -> bytes:
    return _encoded(hmac.digest(_derived(key, b"", b"header"), header, "sha256"))


def _encoded(data: bytes) -> bytes:
    return b64encode(data).rstrip(b"=")
