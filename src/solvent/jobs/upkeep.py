"""What becomes of jobs on a restore, a rollback or an erase, and when the clock is set back."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from solvent.core.errors import SolventError
from solvent.jobs import register
from solvent.store.upkeep import HeldStill, OnClockSetBack, OnRestore
from solvent.store.venture import Venture


class _EndJobs(OnRestore):
    def reset(self, venture: Venture) -> None:
        for job in register.all_open(venture):
            register.end(venture, job, "was ended by a restore from a backup, and may have run since that", wake=True)


@contextmanager
def _none_running(venture: Venture) -> Iterator[None]:
    """One that was just cancelled holds its lease until its programs are dead."""
    with ExitStack() as held:
        for job in register.open_and_recent(venture):
            if held.enter_context(venture.store.lease(job.name)) is None:
                fix = f"Wait for it, or end it with `solvent jobs --cancel {job.id}`."
                raise SolventError(f"Job {job.id} is running, and may be writing files.", fix)
        yield


def _move(venture: Venture, _: timedelta) -> None:
    for job in register.all_open(venture):
        register.bring_forward(venture, job)


FEATURE = [_EndJobs(), HeldStill(_none_running), OnClockSetBack(_move, past={"jobs": ["ran_at", "calls_at"]})]
