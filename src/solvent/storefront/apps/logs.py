"""What an app has printed lately."""

from contextlib import suppress
from pathlib import Path

from solvent.core.text import printable
from solvent.store.venture import Venture
from solvent.storefront.apps import places

LARGEST = 512_000


def append(path: Path, output: bytes) -> None:
    with suppress(OSError):  # a full disk must not end the app
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(output)
            is_full = file.tell() > LARGEST
        if is_full:
            path.write_bytes(path.read_bytes()[-LARGEST // 2 :])


def last_lines(output: bytes, lines: int) -> str:
    return "\n".join(printable(row[:500]) for row in output.decode(errors="replace").splitlines()[-lines:])


def tail(venture: Venture, name: str, lines: int) -> str:
    path = places.log(venture, name)
    return last_lines(path.read_bytes(), lines) if path.exists() else ""
