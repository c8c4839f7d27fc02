"""Locks between processes, which the system lets go of however their holder dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def trying(path: Path, attempts: int = 10) -> Iterator[bool]:
    """Gives whether the lock was got. It tries for a moment, since `is_held` may be looking at it."""
    path.parent.mkdir(exist_ok=True)
    with path.open("ab", buffering=0) as file:
        for attempt in range(attempts):
            if attempt:
                time.sleep(0.01)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield True
            return
    yield False


@contextmanager
def waiting_for(path: Path) -> Iterator[None]:
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_held(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
