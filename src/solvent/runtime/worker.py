"""The process that works shifts. DBOS queues them, shares them among workers, and hands on those of a dead worker.

A workflow has no DBOS steps: the venture's log already records each step, in the same transaction as its cost.
"""

import logging
import os
import socket
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.gate import priority, workers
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
USUAL_PRIORITY = 100
"""A lower number starts sooner. Equal ones start in the order in which they were queued."""
CUSTOMER_PRIORITY = 10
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


def enqueue(key: str, workflow: Callable[..., object], *args: object, priority: int = USUAL_PRIORITY) -> None:
    """Queues any DBOS workflow. While one with this key is waiting or running, on any worker, it adds nothing."""
    with SetEnqueueOptions(deduplication_id=key, duplication_policy="return-existing", priority=priority):
        DBOS.enqueue_workflow(QUEUE, workflow, *args)
    DBOS.wake_queue(QUEUE)


def serve(ventures: Sequence[Venture], *, until_idle: bool, at_once: int = SHIFTS_AT_ONCE) -> None:
    """Ends the process if it is cut off from PostgreSQL, since others then take its shifts over."""
    allow_many_files()
    name = f"{socket.gethostname()}-{os.getpid()}-{uuid4().hex[:6]}"
    with engine(ventures[0], name, at_once):
        confirmer = workers.StopConfirmer(name)
        busy_at = tidied_at = time.monotonic()
        while True:
            if _enqueue_open_shifts(ventures, confirmer):
                busy_at = time.monotonic()
            elif until_idle and time.monotonic() - busy_at >= IDLE_S:
                break
            if time.monotonic() - tidied_at > TIDY_S:
                tidied_at = time.monotonic()
                _delete_finished()
            time.sleep(POLL_S)
        _delete_finished()
        confirmer.leave()


@contextmanager
def engine(venture: Venture, name: str, at_once: int) -> Iterator[None]:
    """Runs DBOS on the venture's PostgreSQL server, or else on a SQLite file that one worker at a time may use."""
    config: DBOSConfig = {
        "name": "solvent",
        "application_version": ENGINE_VERSION,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "WARNING",
    }
    with ExitStack() as stack:
        if url := venture.store.connection.url:
            from solvent.store import postgres

            stack.enter_context(_exiting_when(stack.enter_context(postgres.lease(url, name)) or (lambda: True)))
            config |= {
                "system_database_url": url,
                "executor_id": name,
                "sys_db_pool_size": 5,
                "db_engine_kwargs": {"connect_args": {**postgres.PATIENCE}},
                # A worker that is cut off while it claims a shift keeps that shift's row locked for this long.
                "sys_db_idle_transaction_timeout_sec": postgres.LEASE_S,
            }
        else:
            file = venture.folder.state / "engine.db"
            stack.enter_context(locks.waiting_for(venture.folder.lock("worker")))
            with closing(sqlite3.connect(file)) as database:
                database.execute("PRAGMA journal_mode = WAL")
            config["system_database_url"] = f"sqlite:///{file}"
        DBOS(config=config)
        DBOS.launch()  # which, on SQLite, also queues again what the last worker left unfinished
        DBOS.register_queue(QUEUE, worker_concurrency=at_once, polling_interval_sec=POLL_S)
        yield
        DBOS.destroy()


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


def _enqueue_open_shifts(ventures: Sequence[Venture], confirmer: workers.StopConfirmer) -> bool:
    """Gives whether there is any work."""
    queued = {workflow.deduplication_id: workflow for workflow in DBOS.list_queued_workflows(load_input=False)}
    busy = bool(queued)
    for venture in ventures:
        with suppress(SolventError):  # the daemon tells the owner of bad settings and of a failing database
            confirmer.answer(venture)
            venture.refresh()
            for shift in scheduler.wanting_a_worker(venture):
                busy, key = True, f"{venture.folder.root}:{shift.id}"
                if key not in queued:  # which only spares DBOS a write at every poll
                    place = CUSTOMER_PRIORITY if priority.is_first(venture, shift) else USUAL_PRIORITY
                    enqueue(key, shift_workflow, str(venture.folder.root), shift.agent, shift.id, priority=place)
    if ventures[0].store.connection.url:
        running = {workflow.executor_id for workflow in queued.values() if workflow.status == "PENDING"}
        _recover_dead(ventures[0], filter(None, running - {confirmer.name}))
    return busy


def _recover_dead(venture: Venture, others: Iterable[str]) -> None:
    """DBOS hands a dead worker's workflows on, but cannot tell by itself who is dead. A lapsed lease shows that."""
    from solvent.store import postgres

    if dead := [name for name in others if not postgres.is_leased(venture.store, name)]:
        DBOS.recover_workflows(dead)


def _delete_finished() -> None:
    """DBOS keeps them for ever."""
    done = DBOS.list_workflows(status=["SUCCESS", "ERROR"], load_input=False, load_output=False)
    DBOS.delete_workflows([workflow.workflow_id for workflow in done])


def exit_now(code: int) -> None:
    """Without waiting for the threads of shifts, which resume elsewhere. Their sandboxes die with this process."""
    sys.stderr.flush()
    os._exit(code)


def _exit_with_daemon() -> None:
    os.read(0, 1)
    exit_now(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_daemon, daemon=True).start()
    try:
        serve([open_venture(Path(folder)) for folder in sys.argv[1:]], until_idle=True)
    except Exception:
        logger.exception("The worker failed")
        exit_now(1)
    exit_now(0)  # another worker's shift may have reached this one's queue at the last moment
