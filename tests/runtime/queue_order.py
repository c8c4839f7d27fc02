"""Queues workflows behind one that keeps the worker's only place, and prints the order in which they then run."""

import sys
import threading
from pathlib import Path

from dbos import DBOS

from solvent.runtime import worker
from solvent.runtime.wiring import open_venture
from tests.lab import eventually

ran, all_queued = [], threading.Event()


@DBOS.workflow()
def job(name):
    ran.append(name)
    all_queued.wait()


if __name__ == "__main__":
    with worker.engine(open_venture(Path(sys.argv[1])), "only", at_once=1):
        worker.enqueue("running", job, "running")
        eventually(lambda: ran)
        for name in ("running", "first", "second", "first"):
            worker.enqueue(name, job, name)
        worker.enqueue("urgent", job, "urgent", priority=worker.USUAL_PRIORITY - 1)
        all_queued.set()
        eventually(lambda: not DBOS.list_queued_workflows())
    print(*ran)
