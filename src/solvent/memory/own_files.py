"""Which parts of a workspace are the agents' own work, and how to tell cheaply that a file has not changed."""

import time
from collections.abc import Iterator
from pathlib import Path

from solvent.sandbox import safe_files

DEPENDENCIES = frozenset(
    """node_modules bower_components site-packages __pycache__ .venv venv .tox .nox .git .cache .npm .pnpm-store .yarn
    .cargo .rustup .gradle .mypy_cache .pytest_cache .ruff_cache .next .nuxt .svelte-kit .turbo
    .parcel-cache""".split()  # noqa: SIM905
)
"""What search and publishing pass over. Checkpoints ask for evidence instead: see `caches`."""

_SETTLING_NS = 2_000_000_000


def own_files(workspace: Path) -> Iterator[safe_files.Entry]:
    return safe_files.walk(workspace, ".", DEPENDENCIES)


def fingerprint(entry: safe_files.Entry) -> str:
    """Take it before reading the file. While it stays the same, so does the content.

    File times move in ticks, so a file changed just now could change again unseen. It has no fingerprint yet: "".
    """
    if abs(time.time_ns() - entry.ctime_ns) < _SETTLING_NS:
        return ""
    return f"{entry.size} {entry.mtime_ns} {entry.ctime_ns}"
