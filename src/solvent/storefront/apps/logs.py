"""What an app has printed lately."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from solvent.core.text import printable
from solvent.store.venture import Venture
from solvent.storefront.apps import places

LARGEST = 512_000
_COLOURS = re.compile(rb"\x1b\[[\d;]{0,20}m")


def append(path: Path, output: bytes) -> None:
    with suppress(OSError):  # a full disk must not end the app
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(output)
            is_full = file.tell() > LARGEST
        if is_full:
            path.write_bytes(path.read_bytes()[-LARGEST // 2 :])


def drop_lines(path: Path, is_unwanted: Callable[[str], bool]) -> None:
    rows = path.read_bytes().splitlines(keepends=True)
    if (kept := [row for row in rows if not is_unwanted(row.decode(errors="replace"))]) != rows:
        path.write_bytes(b"".join(kept))


def last_lines(output: bytes, lines: int) -> str:
    rows = _COLOURS.sub(b"", output).decode(errors="replace").splitlines()[-lines:]
    return "\n".join(printable(row[:500]) for row in rows)


def tail(venture: Venture, name: str, lines: int) -> str:
    path = places.log(venture, name)
    return last_lines(path.read_bytes(), lines) if path.exists() else ""
