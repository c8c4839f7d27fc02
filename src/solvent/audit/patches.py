"""Reads the diffs that git prints, as a stream, and keeps only a bounded part of each."""

import subprocess
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import IO

from solvent.evidence.stalls.changes import LARGEST_FILE, MOST_FILES, FileChange
from solvent.sandbox.git import Git

MOST_BYTES = 300_000_000
"""Of all the diffs together."""
COMMIT_BYTES = 2 * LARGEST_FILE
_PATCHES = ["--patch", "--unified=0", "--full-index", "--no-ext-diff", "--no-textconv", "--format=%x01%h"]


@dataclass
class _Patch:
    heading: bytes
    added: list[bytes] = field(default_factory=list)
    removed: list[bytes] = field(default_factory=list)
    blob: str = ""
    new: bool = False
    binary: bool = False
    in_hunks: bool = False

    def take(self, line: bytes) -> None:
        if self.in_hunks:
            if line.startswith((b"+", b"-")):
                (self.added if line.startswith(b"+") else self.removed).append(line[1:])
        elif line.startswith(b"index "):
            self.blob = line.partition(b"..")[2][:40].decode(errors="replace")
        else:
            self.new |= line.startswith(b"new file")
            self.binary |= line.startswith(b"Binary files")
            self.in_hunks = line.startswith(b"@@")

    def change(self) -> FileChange:
        if self.binary:
            return FileChange("", new=self.new, digest=self.blob)
        before, after = (b"".join(lines).decode(errors="replace") for lines in (self.removed, self.added))
        return FileChange.between("", None if self.new else before, after)


def read_diffs(git: Git, log: list[str]) -> Generator[tuple[str, list[FileChange]]]:
    """Each commit's id, with its changes in the order of its files, unnamed. It ends early if git cannot go on."""
    with subprocess.Popen(
        ["git", *log, *_PATCHES],
        cwd=git.folder,
        env=git.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        try:
            commit, patches, room = "", list[_Patch](), 0
            for line in _lines(process.stdout):
                if line.startswith(b"\x01"):
                    if commit:
                        yield commit, [patch.change() for patch in patches]
                    commit, patches, room = line[1:].strip().decode(), [], COMMIT_BYTES
                elif room <= 0:
                    continue
                elif not line.startswith(b"diff --git "):
                    room -= len(line)
                    if patches:
                        patches[-1].take(line)
                elif len(patches) == MOST_FILES:
                    room = 0
                elif not patches or patches[-1].heading != line:  # A file that becomes a link is printed twice.
                    patches.append(_Patch(line))
            if commit and not process.stdout.read(1) and not process.wait():
                yield commit, [patch.change() for patch in patches]
        finally:
            process.kill()


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Git prints no file above `LARGEST_FILE`, so every line comes whole."""
    left = MOST_BYTES
    while left > 0 and (line := stream.readline(COMMIT_BYTES)):
        left -= len(line)
        yield line
