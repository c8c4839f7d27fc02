"""Showing a shift's events while it is worked in the foreground."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from solvent.cli.log import narrate
from solvent.models.events import ToolStarted
from solvent.owner import feed
from solvent.store.venture import Venture


@contextmanager
def following(venture: Venture, *, quiet: bool) -> Iterator[None]:
    if quiet:
        yield
        return
    done, start = threading.Event(), venture.log.head()[0]

    def follow() -> None:
        seen, last_round = start, False
        while not last_round:
            last_round = done.wait(0.2)
            for event in venture.log.scan(after=seen):
                seen = event.seq
                if not feed.is_detail(venture, event) or event.kind == ToolStarted.KIND:
                    narrate(venture, event)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
