"""Submitted files outlast an erasure, and no worker's lease outlasts a restore."""

from solvent.store.upkeep import NotBackedUp, OnClockSetBack, OnErase, OnRestore
from solvent.store.venture import Venture
from solvent.team import folders
from solvent.team.board import tasks
from solvent.team.review import submissions
from solvent.team.workers import leases


class Erase(OnErase):
    def needs_file(self, venture: Venture, digest: str) -> bool:
        return submissions.holds_file(venture, digest)

    def drop_copies(self, venture: Venture) -> None:
        folders.drop_submitted(venture)


class Restore(OnRestore):
    def reset(self, venture: Venture) -> None:
        tasks.end_leases(venture)
        leases.expire(venture)


FEATURE = [
    Erase(),
    Restore(),
    NotBackedUp("checks", "submitted"),
    OnClockSetBack(tasks.set_back, past={"submissions": ["changed_at"]}),
]
