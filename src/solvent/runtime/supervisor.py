"""What the daemon does for one venture, about once a second. At rest that is a few `stat` calls and one query."""

import logging
from concurrent.futures import Executor, Future
from datetime import timedelta

from solvent.core import bell
from solvent.core.errors import SolventError
from solvent.gate import alerts
from solvent.gate.stop import is_stopped
from solvent.models import health
from solvent.runtime import chores, disk, launch, scheduler
from solvent.store.database import StoreError
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.life import LAST_BEAT
from solvent.venture.shifts import Shift

logger = logging.getLogger(__name__)
HEARTBEAT = timedelta(minutes=1)
GRACE = timedelta(minutes=10)


class Supervisor:
    def __init__(self, venture: Venture, pool: Executor) -> None:
        self.venture = venture
        self.wants_worker = False
        self.at_work = False
        self.silent = False
        """Whether its open shifts have logged nothing for longer than any command or call may take."""
        self.head = 0
        self._pool = pool
        self._chores: dict[str, Future[None]] = {}
        self._seen: tuple[int, bool] | None = None
        self._looked_at = self._look_again = self._watched_since = venture.now()
        self._settings = venture.settings
        self._unchecked = False
        self.trouble = ""

    def look_again(self) -> None:
        """Even if the log seems unchanged: looking waits its turn to write, and so sees what is being committed."""
        self._seen = None

    def tend(self) -> None:
        try:
            self._tend()
            self.trouble = ""
        except (StoreError, OSError) as error:
            # Nothing can be recorded, so nothing is started. Work goes on by itself once the database is back.
            self.wants_worker, self._seen = False, None
            if self.trouble != str(error):
                self.trouble = str(error)
                logger.error("%s", error)

    def _tend(self) -> None:
        venture = self.venture
        usable = self._take_in_edits()
        seen, now = (venture.log.head()[0], is_stopped(venture.folder)), venture.now()
        if seen == self._seen and self._looked_at <= now < self._look_again:
            return
        self._seen, self.head = seen, seen[0]
        disk.watch(venture)
        self._chores = {name: future for name, future in self._chores.items() if not future.done()}
        due, next_chore = chores.take_due(venture, frozenset(self._chores))
        self._chores |= {chore.name: self._pool.submit(chores.run, venture, chore) for chore in due}
        next_slot = scheduler.tick(venture) if usable else None
        open_shifts = shifts.all_open(venture)
        is_worked = {shift: shifts.is_worked(venture, shift) for shift in open_shifts}
        self.wants_worker = usable and bool(scheduler.startable(venture, is_worked))
        if self.wants_worker:
            bell.ring(venture.folder, "worker")
        self.at_work = any(is_worked.values())
        if (beat := LAST_BEAT.get(venture)) is None or now - beat >= HEARTBEAT:
            LAST_BEAT.put(venture, now)
        self._watch_shifts(open_shifts, usable=usable)
        # A worker's death leaves no event, so open shifts are looked at every time.
        soon = now if open_shifts else now + HEARTBEAT
        self._looked_at, self._look_again = now, min(filter(None, (next_chore, next_slot, soon)))

    def _take_in_edits(self) -> bool:
        """False while the owner's files are wrong. No shift starts then: the edit may be meant to restrain it."""
        venture = self.venture
        try:
            venture.refresh()  # which the control room's thread may have done already
            if venture.settings is not self._settings or self._unchecked:
                self._settings, self._unchecked, self._seen = venture.settings, True, None
                launch.check(venture)
                launch.take_in_edits(venture)
                health.probe_now(venture)
                self._unchecked = False
        except StoreError:
            raise
        except SolventError as error:
            self._unchecked = True
            alerts.notice(venture, "settings", launch.NO_SHIFT.format(error=error))
        return not self._unchecked

    def _watch_shifts(self, open_shifts: list[Shift], *, usable: bool) -> None:
        """Notices shifts that log nothing. Time in a stop, or with the machine asleep, does not count."""
        venture, now = self.venture, self.venture.now()
        if not (open_shifts and usable) or is_stopped(venture.folder) or abs(now - self._looked_at) > GRACE:
            self._watched_since = now
        latest = (event.at for shift in open_shifts for event in venture.log.events(shift=shift.id, last=1))
        moved_at = max([self._watched_since, *latest])
        settings = venture.settings
        longest = max([settings.sandbox.max_timeout_s, *(model.timeout_s for model in settings.models.values())])
        overdue = now - moved_at - timedelta(seconds=longest)
        self.silent = overdue > GRACE
        if overdue > 2 * GRACE:  # by now the daemon has tried a new worker
            fix = "End any suspended `solvent wake`, and see that a worker is running."
            text = f"Shift {open_shifts[0].id} has not moved since {venture.local(moved_at)}. {fix}"
            alerts.notice(venture, "stuck", text)
        elif not open_shifts or moved_at > self._watched_since:
            alerts.clear(venture, "stuck")
