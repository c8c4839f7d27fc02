"""Tells the owner that nothing can be recorded. Other alerts go by way of the log, which is what has failed here."""

import logging

from solvent.core import locks, space
from solvent.core.errors import SolventError
from solvent.gate import stop
from solvent.owner.outbox import Channel, Channels
from solvent.store.venture import Venture

logger = logging.getLogger(__name__)
ALL_CLEAR = "Solvent can write its records again."
MARGIN = 10
"""The all-clear waits for this many times the least free space, so that a nearly full disk alerts only once."""


class Alarm:
    def __init__(self, venture: Venture) -> None:
        self._venture = venture
        self._told = {channel.name for channel in self._channels() if self._mark(channel).is_set()}

    def _channels(self) -> list[Channel]:
        return [channel for part in self._venture.parts(Channels) for channel in part.find(self._venture)]

    def _mark(self, channel: Channel) -> space.Mark:
        """So that the next process knows who has been told."""
        return space.Mark(self._venture.folder.state, f"alarm {channel.name}")

    def owed(self, trouble: str | None) -> list[Channel]:
        """Those that have yet to hear of the trouble or, with none, of its end."""
        if not trouble and (not self._told or space.unwritable(self._venture.folder.state, MARGIN)):
            return []
        return [channel for channel in self._channels() if (channel.name in self._told) != bool(trouble)]

    def tell(self, trouble: str | None) -> None:
        """A channel that cannot be reached is tried again at the next call."""
        for channel in self.owed(trouble):
            try:
                channel.send(self._venture.secrets.scrub(trouble or ALL_CLEAR), ())
            except SolventError as error:
                logger.error("An alert did not reach %s. %s", channel.name, error)
                continue
            if trouble:
                self._told.add(channel.name)
                self._mark(channel).set()
            else:
                self._told.discard(channel.name)
                self._mark(channel).clear()


def require_writable(venture: Venture) -> None:
    """For commands that run unattended, whose errors nobody may be reading."""
    if not venture.folder.state.is_dir() or venture.folder.simulated.exists():
        return
    if trouble := space.unwritable(venture.folder.state):
        Alarm(venture).tell(trouble)
        raise SolventError(trouble)
    stop.save(venture.folder)
    if not locks.is_held(venture.folder.run_lock):  # or else the all-clear is the daemon's to give
        Alarm(venture).tell(None)
