"""The process that works shifts. It exits when idle, unless the owner is in a conversation with an agent."""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path

from solvent.core import locks
from solvent.core.bell import Bells
from solvent.core.errors import SolventError
from solvent.runtime import scheduler
from solvent.runtime.wiring import allow_many_files, open_venture
from solvent.runtime.working import POLL_S, exit_now, work_shift
from solvent.store.venture import Venture
from solvent.venture.events import OwnerTold

logger = logging.getLogger(__name__)
SHIFTS_AT_ONCE = 4
IDLE_S = 2.0
STARTING_S = 5
CONVERSATION = timedelta(minutes=10)
"""From the owner's last message."""


def serve(ventures: Sequence[Venture], *, until_idle: bool, at_once: int = SHIFTS_AT_ONCE) -> None:
    """Ends the process if it is cut off from PostgreSQL, since others then take its shifts over."""
    allow_many_files()
    with ExitStack() as stack:
        if not ventures[0].store.connection.url:
            stack.enter_context(locks.waiting_for(ventures[0].folder.lock("worker")))
        bells = stack.enter_context(closing(Bells((venture.folder for venture in ventures), "worker")))
        busy_at = time.monotonic()

        def wait(busy: bool) -> bool:
            nonlocal busy_at
            if busy or not until_idle:
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at >= IDLE_S:
                if not any(map(in_conversation, ventures)):
                    return False
                busy_at = time.monotonic()
            bells.wait(POLL_S)
            return True

        while not needs_a_queue(ventures):
            if not wait(_work_next(ventures[0])):
                return
        from solvent.runtime import engine

        engine.serve(ventures, at_once, wait)


def needs_a_queue(ventures: Sequence[Venture]) -> bool:
    """One agent on one machine has one shift at a time, so it is spared DBOS's time and memory."""
    return len(ventures) > 1 or bool(ventures[0].store.connection.url) or len(ventures[0].settings.staff) > 1


def in_conversation(venture: Venture) -> bool:
    with suppress(SolventError):  # the daemon tells the owner of a failing database
        return any(abs(venture.now() - it.at) < CONVERSATION for it in venture.log.events(kinds=[OwnerTold], last=1))
    return False


def _work_next(venture: Venture) -> bool:
    """Gives whether there was a shift to work."""
    with suppress(SolventError):  # the daemon tells the owner of bad settings
        venture.refresh()
        for shift in scheduler.wanting_a_worker(venture):
            work_shift(str(venture.folder.root), shift.agent, shift.id)
            return True
    return False


def _exit_with_daemon() -> None:
    os.read(0, 1)
    exit_now(1)


if __name__ == "__main__":
    gc.disable()  # it would add a fifth to the imports for which the first request waits
    threading.Timer(STARTING_S, gc.enable).start()
    threading.Thread(target=_exit_with_daemon, daemon=True).start()
    try:
        serve([open_venture(Path(folder)) for folder in sys.argv[1:]], until_idle=True)
    except Exception:
        logger.exception("The worker failed")
        exit_now(1)
    exit_now(0)  # another worker's shift may have reached this one's queue at the last moment
