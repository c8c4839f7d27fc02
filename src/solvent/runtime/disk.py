"""Work pauses while the disk is nearly full, so that the database always has room to record what has been done."""

from collections.abc import Iterator
from typing import Any

from solvent.core import space
from solvent.core.space import ENOUGH, FIX, LOW, MB, nearly_full, show
from solvent.gate import alerts, lifecycle
from solvent.gate.action import Action, Call, NotYet
from solvent.gate.features import Check
from solvent.store.venture import Venture
from solvent.venture import life

COMFORTABLE = 2000 * MB


def watch(venture: Venture) -> None:
    """Pauses and revives the venture by its free space. A pause for any other cause is left as it is."""
    left, now = space.free(venture.folder.state), life.current(venture)
    if left < LOW and now.phase == "live":
        lifecycle.pause(venture, life.DISK, nearly_full(left))
    elif left >= ENOUGH and now.paused_for(life.DISK):
        with venture.store.write():
            lifecycle.revive(venture, "the disk has room again")
            alerts.send(venture, life.DISK, "The disk has room again, and work goes on.")


def guard(_: Action[Any], call: Call[Any]) -> None:
    """An effect whose receipt could not be stored would have an unknown outcome."""
    if space.free(call.venture.folder.state) < LOW:
        raise NotYet("The disk is nearly full.", "Delete files that you do not need, and finish the shift.")


def checks(venture: Venture, _: bool) -> Iterator[Check]:
    left = space.free(venture.folder.root)
    if left >= COMFORTABLE:
        yield Check("disk", "pass", f"{show(left)} free.")
    else:
        yield Check("disk", "fail" if left < ENOUGH else "warn", f"{show(left)} free. Work pauses at {show(LOW)}.", FIX)
