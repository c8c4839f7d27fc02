"""Tells the owner that nothing can be recorded. Other alerts go by way of the log, which is what has failed here."""

import logging
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from solvent.chat import feature as chat
from solvent.connectors import notify
from solvent.connectors.outbox import Channel
from solvent.core import locks, space
from solvent.core.errors import SolventError
from solvent.store.venture import Venture

logger = logging.getLogger(__name__)
ALL_CLEAR = "Solvent can write its records again."
MARGIN = 10
"""The all-clear waits for this many times the least room, so that a disk at the brim does not ring by turns."""
MARKS = Path("/dev/shm")
"""In memory, so that whoever has been told is known to the next process, whatever the state of the disk."""


class Alarm:
    def __init__(self, venture: Venture) -> None:
        self._venture = venture
        self._told = {channel.name for channel in self._channels() if self._is_marked(channel)}

    def _channels(self) -> list[Channel]:
        return [*chat.channels(self._venture), *notify.channels(self._venture)]

    def _mark(self, channel: Channel) -> Path:
        whose = os.fsencode(f"{os.getuid()} {self._venture.folder.root} {channel.name}")
        return MARKS / f"solvent-alarm-{sha256(whose).hexdigest()[:24]}"

    def _is_marked(self, channel: Channel) -> bool:
        with suppress(OSError):
            return self._mark(channel).lstat().st_uid == os.getuid()
        return False

    def owed(self, trouble: str | None) -> list[Channel]:
        """Those that have yet to hear of the trouble or, with none, of its end."""
        if not trouble and (not self._told or space.unwritable(self._venture.folder.state, MARGIN)):
            return []
        return [channel for channel in self._channels() if (channel.name in self._told) != bool(trouble)]

    def tell(self, trouble: str | None) -> None:
        """A channel that cannot be reached is still owed."""
        for channel in self.owed(trouble):
            try:
                channel.send(self._venture.secrets.scrub(trouble or ALL_CLEAR), None)
            except SolventError as error:
                logger.error("An alert did not reach %s. %s", channel.name, error)
                continue
            with suppress(OSError):  # this process still remembers
                if trouble:
                    self._told.add(channel.name)
                    self._mark(channel).touch(0o600, exist_ok=False)
                else:
                    self._told.discard(channel.name)
                    self._mark(channel).unlink()


def require_writable(venture: Venture) -> None:
    """For commands that run unattended, whose errors nobody may be reading."""
    if not venture.folder.state.is_dir() or venture.folder.simulated.exists():
        return
    if trouble := space.unwritable(venture.folder.state):
        Alarm(venture).tell(trouble)
        raise SolventError(trouble)
    if not locks.is_held(venture.folder.run_lock):  # or else the all-clear is the front's to give
        Alarm(venture).tell(None)
