"""Approved calls that depend on earlier ones are left to `run`, whose process outlives the owner's command."""

import time
from collections.abc import Sequence

from solvent.core import bell, locks
from solvent.gate import features, requests
from solvent.store.venture import Venture

_TAKEN_WITHIN_S = 20


class KeepsASession:
    """Marks an action whose service remembers the earlier calls of the same process."""


def leave_to_run(venture: Venture, request_ids: Sequence[int]) -> bool:
    """Waits while `run` carries them out. False if none keeps a session, or `run` did not take them."""
    folder = venture.folder
    if not locks.is_held(folder.run_lock):
        return False
    actions = features.actions(venture)
    if not any(isinstance(actions.get(requests.get(venture, it).action), KeepsASession) for it in request_ids):
        return False
    bell.ring(folder, "daemon")
    deadline = time.monotonic() + _TAKEN_WITHIN_S
    while time.monotonic() < deadline and locks.is_held(folder.run_lock):
        with locks.waiting_for(folder.lock("approved")):
            latest = [requests.get(venture, number) for number in request_ids]
        if all(it.state != "approved" or it.result for it in latest):
            return all(it.state != "running" for it in latest)  # which only a process that died leaves behind
        time.sleep(0.1)
    return False
