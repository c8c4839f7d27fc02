"""Queues workflows behind one that keeps the worker's only place, and prints the order in which they then run."""

import sys
import threading
from pathlib import Path

from dbos import DBOS

from solvent.runtime import engine
from solvent.runtime.wiring import open_venture
from tests.lab import eventually

ran, all_queued = [], threading.Event()


@DBOS.workflow()
def job(name):
    ran.append(name)
    all_queued.wait()


if __name__ == "__main__":
    with engine.running(open_venture(Path(sys.argv[1])), "only", at_once=1):
        engine.enqueue("running", job, "running")
        eventually(lambda: ran)
        for name in ("running", "first", "second", "first"):
            engine.enqueue(name, job, name)
        engine.enqueue("urgent", job, "urgent", priority=engine.USUAL_PRIORITY - 1)
        all_queued.set()
        eventually(lambda: not DBOS.list_queued_workflows())
    print(*ran)
