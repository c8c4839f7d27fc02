"""What a worker does with or without a queue."""

import logging
import os
import sys
import time
from pathlib import Path

from solvent.core import bell
from solvent.core.errors import SolventError
from solvent.runtime.wiring import open_venture
from solvent.shift.work import work

logger = logging.getLogger(__name__)
POLL_S = 0.25
RETRY_S = 3


def work_shift(folder: str, agent: str, shift_id: int) -> str:
    """Safe to run twice: the agent's lease and the shift's row decide who works, and its log says where to go on."""
    try:
        with open_venture(Path(folder)) as venture:
            worked = work(venture, agent, shift_id)
            if worked.shift:
                bell.ring(venture.folder, "daemon")  # the next shift may have been waiting for this one's end
            return worked.outcome
    except (SolventError, OSError) as error:
        logger.error("%s", error)
        time.sleep(RETRY_S)  # the shift stays open, and is taken again
        return "failed"


def exit_now(code: int) -> None:
    """Without waiting for the threads of shifts, which resume elsewhere. Their sandboxes die with this process."""
    sys.stderr.flush()
    os._exit(code)
