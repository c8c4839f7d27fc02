"""The process that works shifts, on DBOS. The log is the truth, so a workflow is only "work this shift"."""

import logging
import os
import socket
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions
from dbos import error as dbos_error

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.gate import workers
from solvent.runtime import scheduler
from solvent.runtime.wiring import allow_many_files, open_venture
from solvent.shift.work import work
from solvent.store.database import Lost
from solvent.store.venture import Venture

logger = logging.getLogger(__name__)
QUEUE = "shifts"
ENGINE_VERSION = "1"
"""Pinned, since DBOS would otherwise recover only what the very same code began."""
SHIFTS_AT_ONCE = 4
POLL_S = 0.25
IDLE_S = 2.0
TIDY_S = 60
RETRY_S = 3


@DBOS.workflow(name="shift")
def shift_workflow(folder: str, agent: str, shift_id: int) -> str:
    """Safe to run twice: the agent's lease and the shift's row decide who works, and its log says where to go on."""
    try:
        with open_venture(Path(folder)) as venture:
            return work(venture, agent, shift_id).outcome
    except (SolventError, OSError) as error:
        logger.error("%s", error)
        time.sleep(RETRY_S)  # the shift stays open, and is queued again
        return "failed"


def serve(ventures: Sequence[Venture], *, until_idle: bool, at_once: int = SHIFTS_AT_ONCE) -> None:
    """Ends the process if it is cut off from PostgreSQL, since others then take its shifts over."""
    allow_many_files()
    name = f"{socket.gethostname()}-{os.getpid()}-{uuid4().hex[:6]}"
    with _engine(ventures[0], name):
        DBOS.register_queue(QUEUE, worker_concurrency=at_once, polling_interval_sec=POLL_S)
        roll = workers.StopConfirmer(name)
        busy_at = tidied_at = time.monotonic()
        while True:
            if _enqueue_open_shifts(ventures, roll):
                busy_at = time.monotonic()
            elif until_idle and time.monotonic() - busy_at >= IDLE_S:
                break
            if time.monotonic() - tidied_at > TIDY_S:
                tidied_at = _tidy()
            time.sleep(POLL_S)
        _tidy()
        roll.leave()
        DBOS.destroy()


@contextmanager
def _engine(venture: Venture, name: str) -> Iterator[None]:
    config: DBOSConfig = {
        "name": "solvent",
        "application_version": ENGINE_VERSION,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "WARNING",
    }
    if url := venture.store.connection.url:
        from solvent.store import postgres

        shared: DBOSConfig = {
            "system_database_url": url,
            "executor_id": name,
            "sys_db_pool_size": 5,
            "db_engine_kwargs": {"connect_args": {**postgres.PATIENCE}},
            # A worker that is cut off while it claims a shift keeps that shift's row locked for this long.
            "sys_db_idle_transaction_timeout_sec": postgres.LEASE_S,
        }
        with postgres.lease(url, name) as lost, _exiting_when(lost or (lambda: True)):
            DBOS(config=config | shared)
            DBOS.launch()
            yield
    else:
        file = venture.folder.state / "engine.db"
        with locks.waiting_for(venture.folder.lock("worker")):
            with closing(sqlite3.connect(file)) as database:
                database.execute("PRAGMA journal_mode = WAL")
            DBOS(config={**config, "system_database_url": f"sqlite:///{file}"})
            DBOS.launch()
            yield


@contextmanager
def _exiting_when(lost: Lost) -> Iterator[None]:
    """Watches from a thread of its own, since DBOS waits for a lost database without end."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(POLL_S):
            if lost():
                logger.error("This worker has lost touch with PostgreSQL. Start it again once that is back.")
                exit_now(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _enqueue_open_shifts(ventures: Sequence[Venture], roll: workers.StopConfirmer) -> bool:
    """Gives whether there is any work."""
    queued = {workflow.deduplication_id: workflow for workflow in DBOS.list_queued_workflows(load_input=False)}
    busy = bool(queued)
    for venture in ventures:
        with suppress(SolventError):  # the front tells the owner of bad settings and of a failing database
            roll.answer(venture)
            venture.refresh()
            for shift in scheduler.wanting_a_worker(venture):
                busy, key = True, f"{venture.folder.root}:{shift.id}"
                if key not in queued:
                    with suppress(dbos_error.DBOSQueueDeduplicatedError), SetEnqueueOptions(deduplication_id=key):
                        DBOS.enqueue_workflow(QUEUE, shift_workflow, str(venture.folder.root), shift.agent, shift.id)
    running = {workflow.executor_id for workflow in queued.values() if workflow.status == "PENDING"}
    if ventures[0].store.connection.url:
        _take_over(ventures[0], {name for name in running if name and name != roll.name})
    return busy


def _take_over(venture: Venture, others: set[str]) -> None:
    """DBOS can hand a dead worker's workflows on, but it is its lapsed lease that says that it is dead."""
    from solvent.store import postgres

    if dead := [name for name in others if not postgres.is_leased(venture.store, name)]:
        DBOS.recover_workflows(dead)


def _tidy() -> float:
    done = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False)
    DBOS.delete_workflows([workflow.workflow_id for workflow in done])
    return time.monotonic()


def exit_now(code: int) -> None:
    """Without waiting for the threads of shifts, which resume elsewhere. Their sandboxes die with this process."""
    sys.stderr.flush()
    os._exit(code)


def _exit_with_front() -> None:
    os.read(0, 1)
    exit_now(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_front, daemon=True).start()
    try:
        serve([open_venture(Path(folder)) for folder in sys.argv[1:]], until_idle=True)
    except Exception:
        logger.exception("The worker failed")
        exit_now(1)
    exit_now(0)  # another worker's shift may have reached this one's queue at the last moment
