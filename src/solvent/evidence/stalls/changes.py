"""What happened to one file, as a checkpoint, a commit or a tool call shows it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

MOST_FILES = 100
"""Of one shift or commit, no more are read."""
LARGEST_FILE = 500_000
"""Bytes. A larger file is treated as binary."""
LONGEST_CHANGE = 20_000
"""Characters of what one file gained or lost that are read."""


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    added: str = ""
    removed: str = ""
    new: bool = False
    digest: str = ""
    """Set in place of the texts, for a binary file."""
    growth: int = 0
    """Of a binary file, in bytes, where that is known."""

    @classmethod
    def between(cls, path: str, before: str | None, after: str) -> Self:
        """`before` is None for a file that was not there."""
        old, new = Counter((before or "").splitlines()), Counter(after.splitlines())
        added, removed = ("\n".join(lines.elements()) for lines in (new - old, old - new))
        if len(removed) > LONGEST_CHANGE:  # A very long line may differ only at its end.
            same = next((n for n, pair in enumerate(zip(added, removed, strict=False)) if pair[0] != pair[1]), None)
            start = min(len(added), len(removed)) if same is None else same
            added, removed = added[start:], removed[start:]
        return cls(path, added[:LONGEST_CHANGE], removed[:LONGEST_CHANGE], before is None)
