"""What becomes of jobs on a restore, and when the clock is set back."""

from datetime import timedelta

from solvent.jobs import register
from solvent.store.upkeep import OnClockSetBack, OnRestore
from solvent.store.venture import Venture


class _EndJobs(OnRestore):
    def reset(self, venture: Venture) -> None:
        for job in register.all_open(venture):
            register.end(venture, job, "was ended by a restore from a backup, and may have run since that", wake=True)


def _move(venture: Venture, _: timedelta) -> None:
    for job in register.all_open(venture):
        register.bring_forward(venture, job)


FEATURE = [_EndJobs(), OnClockSetBack(_move, past={"jobs": ["ran_at", "calls_at"]})]
