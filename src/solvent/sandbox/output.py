"""A command's output: whole when short, and otherwise its two ends, with the rest in a file."""

from collections.abc import Callable

WHOLE = 16 * 1024
_SHOWN_END = 4 * 1024
_KEPT_END = 2 * 1024 * 1024


class Output:
    """Holds a bounded amount, however much is added."""

    def __init__(self) -> None:
        self._size = 0
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, data: bytes) -> None:
        self._size += len(data)
        space = _KEPT_END - len(self._head)
        self._head += data[:space]
        self._tail += data[space:]
        del self._tail[:-_KEPT_END]

    def kept(self) -> bytes:
        return bytes(self._head + self._tail)

    def text(self, save: Callable[[bytes], str | None]) -> str:
        """`save` stores long output and returns the path, or None if it could not."""
        if self._size <= WHOLE:
            return _decoded(self._head)
        dropped = self._size - len(self._head) - len(self._tail)
        kept = bytes(self._head + (f"\n[{dropped:,} bytes dropped]\n".encode() if dropped else b"") + self._tail)
        path = save(kept)
        where = (
            f"{'The first and last 2 MB are' if dropped else 'All of it is'} in {path}" if path else "It was not saved"
        )
        gap = f"\n[{self._size - 2 * _SHOWN_END:,} of {self._size:,} bytes left out. {where}]\n"
        return _decoded(kept[:_SHOWN_END]) + gap + _decoded(kept[-_SHOWN_END:])


def _decoded(data: bytes | bytearray) -> str:
    # PostgreSQL cannot store NUL in text.
    return data.decode(errors="replace").replace("\0", "\N{SYMBOL FOR NULL}")
