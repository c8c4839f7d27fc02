"""The queue, wherever shifts can overlap. DBOS orders them, shares them among workers, and hands on a dead worker's.

A workflow has no DBOS steps: the venture's log already records each step, in the same transaction as its cost.
"""

import logging
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from uuid import uuid4

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions

from solvent.core.errors import SolventError
from solvent.gate import priority, workers
from solvent.runtime import scheduler
from solvent.runtime.working import POLL_S, exit_now, work_shift
from solvent.store.database import Lost
from solvent.store.venture import Venture

logger = logging.getLogger(__name__)
QUEUE = "shifts"
ENGINE_VERSION = "1"
"""Pinned, since DBOS would otherwise recover only what the very same code began."""
USUAL_PRIORITY = 100
"""A lower number starts sooner. Equal ones start in the order in which they were queued."""
CUSTOMER_PRIORITY = 10
TIDY_S = 60

shift_workflow = DBOS.workflow(name="shift")(work_shift)


def enqueue(key: str, workflow: Callable[..., object], *args: object, priority: int = USUAL_PRIORITY) -> None:
    """Queues any DBOS workflow. While one with this key is waiting or running, on any worker, it adds nothing."""
    with SetEnqueueOptions(deduplication_id=key, duplication_policy="return-existing", priority=priority):
        DBOS.enqueue_workflow(QUEUE, workflow, *args)
    DBOS.wake_queue(QUEUE)


def serve(ventures: Sequence[Venture], at_once: int, wait: Callable[[bool], bool]) -> None:
    """`wait` is told whether there is work, and gives whether to go on."""
    name = f"{socket.gethostname()}-{os.getpid()}-{uuid4().hex[:6]}"
    with running(ventures[0], name, at_once):
        confirmer, tidied_at = workers.StopConfirmer(name), time.monotonic()
        while wait(_enqueue_open_shifts(ventures, confirmer)):
            if time.monotonic() - tidied_at > TIDY_S:
                tidied_at = time.monotonic()
                _delete_finished()
        _delete_finished()
        confirmer.leave()


@contextmanager
def running(venture: Venture, name: str, at_once: int) -> Iterator[None]:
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
        at_work = {workflow.executor_id for workflow in queued.values() if workflow.status == "PENDING"}
        _recover_dead(ventures[0], filter(None, at_work - {confirmer.name}))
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
