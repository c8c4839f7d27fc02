"""How much memory, how many processes and how much disk a sandbox uses, measured from outside it."""

import os
import re
import stat
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from solvent.core.settings.sandbox import SandboxSettings
from solvent.sandbox.safe_files import closing

MB = 1 << 20
THREADS_PER_PROCESS = 4

_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.MULTILINE)
_BLOCK = 4096
_MAX_DEPTH = 100
_RECOUNT_EVERY_S = 30
_ENTRIES_A_SECOND = 10_000
"""A command is followed by a recount if there are at most this many files for each second that it ran."""
_HOST_FLOOR = 64 * MB


def breach(proc: int, settings: SandboxSettings) -> Literal["memory", "processes"] | None:
    """The limit that is passed, if any. `proc` is the sandbox's own /proc, which lists its processes and no others."""
    pids = _pids(proc)
    if len(pids) > settings.processes:
        return "processes"
    statuses = {pid: _read(proc, f"{pid}/status") for pid in pids}
    if sum(_total(_THREADS, status) for status in statuses.values()) > settings.processes * THREADS_PER_PROCESS:
        return "processes"
    limit_kb = settings.memory_mb * 1024
    resident = {pid: _total(_RESIDENT, status) for pid, status in statuses.items()}
    if sum(resident.values()) <= limit_kb:
        return None
    # Forked processes share pages, which the cheap sum counts once for each of them.
    shares = (_total(_SHARE, _read(proc, f"{pid}/smaps_rollup")) or resident[pid] for pid in pids)
    return "memory" if sum(shares) > limit_kb else None


def orphans(proc: int) -> list[str]:
    """The command line of each program that has outlived the command that started it."""
    pids = (pid for pid in _pids(proc) if b"\nPPid:\t1\n" in _read(proc, f"{pid}/status"))
    commands = (_read(proc, f"{pid}/cmdline").replace(b"\0", b" ").decode(errors="replace").strip() for pid in pids)
    return [command.removeprefix("/bin/bash -c -- ") for command in commands if command]


class Disk:
    """The bytes under some folders. They are counted again when the disk has lost more than the space left."""

    def __init__(self, folders: Sequence[int], limit: int) -> None:
        self._folders = folders
        self._disks = list({os.fstat(fd).st_dev: fd for fd in folders}.values())
        self._limit = limit
        self._lock = threading.Lock()
        self._free = self._free_now()
        self._recount(None)
        self._tolerated = self._used
        self.breaches = 0
        """Each is reported once, to whichever thread looks first."""

    @property
    def full(self) -> bool:
        """Whether the limit is reached. Commands may then delete files, but not write them."""
        return self._used > self._limit or min(size for size, _ in self._free) < _HOST_FLOOR

    def breach(self, proc: int | None, *, settled: bool = False) -> Literal["disk"] | None:
        """Whether use has passed the limit, or grown since it did. Once `settled`, notice deletions too."""
        with self._lock:
            was_full = self.full
            self._note_losses()
            ceiling = max(self._limit, self._tolerated + MB) if was_full else self._limit
            if self._used + self._lost > ceiling or time.monotonic() > self._due or (settled and was_full):
                self._recount(proc)
            if self._used > ceiling or (self.full and not was_full):
                self._tolerated = self._used
                self.breaches += 1
                return "disk"
            self._tolerated = min(self._tolerated, self._used)
            return None

    def ran_for(self, seconds: float) -> None:
        """Space that others free meanwhile hides what a command wrote, so count again wherever that is cheap."""
        with self._lock:
            if self._entries <= seconds * _ENTRIES_A_SECOND:
                self._due = 0.0

    def fits(self, size: int, proc: int) -> bool:
        """Whether this many more bytes may be written."""
        with self._lock:
            self._note_losses()
            if self.full or self._used + self._lost + size > self._limit:
                self._recount(proc)
            return not self.full and self._used + size <= self._limit

    def _note_losses(self) -> None:
        before, self._free = self._free, self._free_now()
        for (size, files), (size_now, files_now) in zip(before, self._free, strict=True):
            self._lost += max(size - size_now, (files - files_now) * _BLOCK, 0)

    def _free_now(self) -> list[tuple[int, int]]:
        return [(disk.f_bavail * disk.f_frsize, disk.f_ffree) for disk in map(os.fstatvfs, self._disks)]

    def _recount(self, proc: int | None) -> None:
        seen: set[tuple[int, int]] = set()
        self._entries = 0
        used = sum(self._under(folder, seen, _MAX_DEPTH) for folder in self._folders)
        self._used = used + (0 if proc is None else _deleted_but_open(proc))
        self._lost = 0
        self._due = time.monotonic() + _RECOUNT_EVERY_S

    def _under(self, handle: int, seen: set[tuple[int, int]], depth: int) -> int:
        """`handle` is an O_PATH descriptor, which even a locked folder gives."""
        found = os.fstat(handle)
        if not _is_new(found, seen):
            return 0
        if not depth:
            return self._limit
        total = _size(found)
        with suppress(OSError):
            if stat.S_ISDIR(found.st_mode) and found.st_mode & 0o500 != 0o500:  # Locking a folder must not hide it.
                os.chmod(f"/proc/self/fd/{handle}", found.st_mode & 0o777 | 0o500)  # noqa: PTH101
            with closing(os.open(".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=handle)) as folder:
                total += sum(self._entry(folder, name, seen, depth) for name in os.listdir(folder))  # noqa: PTH208
        return total

    def _entry(self, folder: int, name: str, seen: set[tuple[int, int]], depth: int) -> int:
        self._entries += 1
        with suppress(OSError):
            found = os.stat(name, dir_fd=folder, follow_symlinks=False)
            if not stat.S_ISDIR(found.st_mode):
                return _size(found) if found.st_nlink == 1 or _is_new(found, seen) else 0
            with closing(os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)) as handle:
                return self._under(handle, seen, depth - 1)
        return 0


def _deleted_but_open(proc: int) -> int:
    seen: set[tuple[int, int]] = set()
    total = 0
    for pid in _pids(proc):
        with suppress(OSError), os.scandir(f"/proc/self/fd/{proc}/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    found = descriptor.stat()
                    if stat.S_ISREG(found.st_mode) and not found.st_nlink and _is_new(found, seen):
                        total += _size(found)
    return total


def _is_new(found: os.stat_result, seen: set[tuple[int, int]]) -> bool:
    count = len(seen)
    seen.add((found.st_dev, found.st_ino))
    return len(seen) > count


def _size(found: os.stat_result) -> int:
    return max(found.st_blocks * 512, _BLOCK)


def _pids(proc: int) -> list[str]:
    """Without the executor. The folder is opened afresh because two threads list it."""
    return [name for name in os.listdir(f"/proc/self/fd/{proc}") if name.isdecimal() and name != "1"]  # noqa: PTH208


def _read(proc: int, path: str) -> bytes:
    with suppress(OSError), closing(os.open(path, os.O_RDONLY, dir_fd=proc)) as fd:  # it may just have ended
        return os.read(fd, 8192)
    return b""


def _total(pattern: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, pattern.findall(text)))
