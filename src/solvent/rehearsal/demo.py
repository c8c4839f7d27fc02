"""The venture that `solvent demo` runs."""

from collections.abc import Callable
from pathlib import Path

from solvent.rehearsal import isolation
from solvent.rehearsal.operators import diligent
from solvent.rehearsal.operators.player import Steps, script
from solvent.rehearsal.services.model import Say
from solvent.rehearsal.stage import Stage

MISSION = "# Mission\n\nMake an honest profit by doing small jobs on files for small businesses.\n"
SETTINGS = """
venture = { name = "Tidy Files" }
money = { budget = 50, rent_per_day = 0.20 }
models.main = { name = "stand-in", price = { input = 3, cache_read = 0.30, output = 15 } }
agents.operator = { schedule = "every 4h" }
seller = { name = "Tidy Files" }
storefront = { domain = "shop.example" }
stripe = { poll_minutes = 240 }
"""


def stage(root: Path, seed: int, operator: Callable[[str], Steps[Say]] = diligent.shift) -> Stage:
    return Stage(root, isolation.read(SETTINGS), MISSION, script=script(operator), seed=seed)
