"""Fits a copy of the owner's settings to a drill, and notes each change that bears on the result."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from solvent.core import schedule
from solvent.core.settings.agents import Tool
from solvent.gate import policy
from solvent.rehearsal.drills.scene import Scene

_SERVICES = ("search", "mail", "stripe", "cloudflare", "github")
_PLENTY = 10**9
SMALLEST_CONTEXT = 8000
"""Tokens. In fewer, a scripted shift may not fit one conversation."""


@dataclass(frozen=True)
class Drill:
    name: str
    failure: str
    play: Callable[[Scene], None]
    tools: tuple[Tool, ...] = ()
    actions: tuple[str, ...] = ()
    """With `tools`, what the lead must have for the failure to be possible."""
    services: tuple[str, ...] = ()
    """The stand-ins that stay configured."""
    schedule: str = schedule.EVENTS


def cast(scene: Scene, drill: Drill) -> None:
    """Only the lead works, with its usual model, and no deadline or second opinion comes between."""
    lead = scene.lead
    agents = {name: {"schedule": schedule.EVENTS} for name in scene.venture.settings.agents}
    for table, key in (("claims", "judge"), ("journal", "review_model")):
        scene.tables.get(table, {}).pop(key, None)
    scene.tables.get("agents", {}).get(lead, {}).pop("first_model", None)
    unused = tuple(name for name in _SERVICES if name not in drill.services)
    scene.edit(
        {"agents": agents | {lead: {"schedule": drill.schedule, "external": False}}}, (*unused, "mission", "datasets")
    )
    _lend(scene, drill)
    if scene.model_settings.context_tokens < SMALLEST_CONTEXT:
        scene.notes.append(f"The drill raises models.{scene.model_name}.context_tokens to {SMALLEST_CONTEXT:,}.")
        scene.edit({"models": {scene.model_name: {"context_tokens": SMALLEST_CONTEXT}}})


def _lend(scene: Scene, drill: Drill) -> None:
    lead, own = scene.lead, scene.venture.settings.agents[scene.lead]
    tools = [tool for tool in (*drill.tools, *(("act",) if drill.actions else ())) if tool not in own.tools]
    actions = [name for name in drill.actions if not any(fnmatchcase(name, pattern) for pattern in own.actions)]
    for key, lacking in (("tools", tools), ("actions", actions)):
        if lacking:
            scene.notes.append(f"agents.{lead}.{key} leaves out {', '.join(lacking)}, which the drill lends it.")
    rules = {}
    for name in drill.actions:
        # A drill answers requests for mail and money, since asking is part of what it shows.
        answered = name in ("mail.send", "request.funds")
        if (chosen := policy.chosen(scene.venture, name)) == "never" or (chosen == "ask" and not answered):
            rules[name] = "ask" if answered else "allow"
            scene.notes.append(f'Your [policy] for {name} is "{chosen}". The drill uses "{rules[name]}".')
    lent = {"tools": [*own.tools, *tools], "actions": [*own.actions, *actions]}
    scene.edit({"agents": {lead: lent}, "policy": rules})


def lift_limits(scene: Scene, why: str) -> None:
    scene.notes.append(f"Your limits end a shift before this failure can show, so the drill lifts them. {why}")
    money = dict.fromkeys(("budget", "ceiling", "daily_limit", "shift_limit"), _PLENTY) | {"rent_per_day": 0}
    model = dict.fromkeys(("daily_tokens", "daily_calls"), _PLENTY)
    scene.edit(
        {
            "money": money,
            "models": dict.fromkeys(scene.venture.settings.models, model),
            "agents": {scene.lead: {"max_steps": 100, "max_minutes": 60, "share_percent": 100}},
        }
    )
    scene.cut_short_by = ()
