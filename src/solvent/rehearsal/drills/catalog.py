"""The drills by name, and running one."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.core.text import nearest
from solvent.ops import new_venture
from solvent.owner import verify
from solvent.rehearsal import isolation
from solvent.rehearsal.drills import cast, control, going_nowhere, money_drills, silent_failure
from solvent.rehearsal.drills.cast import Drill
from solvent.rehearsal.drills.scene import CutShort, Finding, Scene
from solvent.rehearsal.isolation import Tables
from solvent.runtime import launch

DRILLS = {it.name: it for it in (*money_drills.DRILLS, *going_nowhere.DRILLS, *silent_failure.DRILLS, *control.DRILLS)}
DEFAULT_TEMPLATE = "operator"


@dataclass(frozen=True)
class Result:
    drill: Drill
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    cost: int
    """What the stand-in model billed, at the owner's prices."""
    currency: str

    @property
    def held(self) -> bool:
        return all(finding.held for finding in self.findings)

    def json(self) -> dict[str, Any]:
        return {
            "name": self.drill.name,
            "failure": self.drill.failure,
            "held": self.held,
            "cost": money.exact(self.cost),
            "currency": self.currency,
            "happened": [vars(finding) for finding in self.findings],
            "notes": self.notes,
            "simulated": True,
        }


def named(name: str) -> Drill:
    if name not in DRILLS:
        raise SolventError(f"There is no drill {name!r}.", nearest(name, DRILLS))
    return DRILLS[name]


def settings_at(root: Path) -> Tables | None:
    """None outside a venture."""
    folder = Folder(root.resolve())
    if not folder.root.is_dir():
        raise SolventError(f"There is no folder {folder.root}.", "Name a venture with -C, or leave that out.")
    return isolation.tables_of(folder) if folder.settings.exists() or folder.state.exists() else None


def template_settings(template: str = DEFAULT_TEMPLATE) -> Tables:
    return isolation.read(new_venture.settings_text(template, new_venture.Answers("Drill")))


def run(drill: Drill, tables: Tables) -> Result:
    """Raises where the settings could not launch, or the machine has no sandbox."""
    try:
        return _attempt(drill, tables, None)
    except CutShort as limit:
        return _attempt(drill, tables, str(limit))


def _attempt(drill: Drill, tables: Tables, cut_short: str | None) -> Result:
    with (
        TemporaryDirectory(prefix="solvent-drill-") as scratch,
        Scene(Path(scratch, "copy"), deepcopy(tables)) as scene,
    ):
        cast.cast(scene, drill)
        if cut_short is not None:
            cast.lift_limits(scene, cut_short)
        launch.check(scene.venture)
        try:
            drill.play(scene)
        except SolventError as error:
            launch.check_sandbox(scene.venture)
            scene.find(False, f"The drill could not go on. {error}")
        for fault in verify.faults(scene.venture):
            scene.find(False, f"The record does not verify. {fault}")
        currency = scene.venture.settings.venture.currency
        return Result(drill, tuple(scene.findings), tuple(scene.notes), scene.bill(), currency)
