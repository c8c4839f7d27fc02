"""The Set-up page's Launch button."""

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.owner.answers import Begun, require_unchanged
from solvent.owner.room_parts import Form
from solvent.runtime import alarm, launch
from solvent.store.venture import Venture


def _launch(venture: Venture, seen: str = "") -> Begun:
    venture.refresh()
    if venture.launched_at:
        raise SolventError("The venture has launched already.", "Nothing was changed.")
    budget = money.micros(venture.settings.money.budget)
    require_unchanged("The budget has changed", seen, f"{budget} {venture.settings.venture.currency}")

    def finish() -> str:
        alarm.require_writable(venture)
        launch.check(venture)
        launch.check_sandbox(venture)
        launch.prepare(venture, start_at_once=True)
        return f"Launched, with {venture.show(budget)}."

    return Begun(finish)


FEATURE = (Form("/launch", _launch),)
