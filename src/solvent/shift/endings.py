"""How a shift can end, whichever program works it."""

from dataclasses import dataclass

from solvent.core.errors import SolventError
from solvent.gate import owner_edits
from solvent.gate.stop import Stopped
from solvent.gate.workers import stop_in_force
from solvent.models.faults import OUTAGES, Fault
from solvent.shift.tools import Finish
from solvent.store.database import StoreError
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.shifts import Shift, ShiftOutcome

_OUTCOME_OF_FAULT: dict[str, ShiftOutcome] = {
    "stopped": "stopped",
    "ended": "ended",
    "out_of_money": "out_of_money",
    "failed": "failed",
    **dict.fromkeys(OUTAGES, "model_down"),
}


@dataclass(frozen=True)
class Ending:
    outcome: ShiftOutcome
    reason: str = ""
    finish: Finish | None = None
    fault: Fault | None = None
    edited: bool = False
    """The owner's edit cut the shift short."""
    cancelled: bool = False
    """Its task was cancelled. Whatever else it had to do has woken the agent again."""
    killed: tuple[str, ...] = ()
    """The programs that were still running."""


def ending_of(fault: Fault) -> Ending:
    return Ending(_OUTCOME_OF_FAULT.get(fault.kind, "limit"), fault.reason, fault=fault)


class Interruptions:
    """What the owner can do to a shift between its steps."""

    def __init__(self, venture: Venture, shift: Shift) -> None:
        self._venture, self._shift = venture, shift
        self._settings_at_start = self._settings_in_use()

    def check(self) -> Ending | None:
        if stop_in_force(self._venture):
            return Ending("stopped", str(Stopped()))
        if reason := shifts.why_cut_short(self._venture, self._shift.id):
            return Ending("stopped", reason, cancelled=True)
        return self._take_in_edits()

    def _take_in_edits(self) -> Ending | None:
        """New limits and policies apply from the next step. An edit of the agent or the models ends the shift."""
        try:
            if not self._venture.refresh():
                return None
            owner_edits.record(self._venture)
        except StoreError:
            raise
        except SolventError as error:
            return Ending("limit", f"The owner's edit has a mistake. {error}", edited=True)
        if self._settings_in_use() != self._settings_at_start:
            return Ending("limit", "The owner changed this agent's settings or the models.", edited=True)
        return None

    def _settings_in_use(self) -> object:
        settings = self._venture.settings
        return settings.agents.get(self._shift.agent), settings.models
