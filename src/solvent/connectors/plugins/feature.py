"""Actions from other installed packages, through the entry point group `solvent.actions`."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from solvent.core.text import line
from solvent.core.validation import Args
from solvent.gate import catalogs
from solvent.gate.action import Action, Call
from solvent.gate.features import Check, Checks, Feature, Guard, Missing, MoreActions, declared_actions
from solvent.screening import leaks
from solvent.store.venture import Venture

GROUP = "solvent.actions"


@dataclass(frozen=True)
class _Plugin:
    source: str
    action: Action[Any] | None
    problem: str = ""


def _any_declared() -> bool:
    """Far quicker than `entry_points`, which parses the metadata of every installed package."""
    listings = (found for folder in sys.path for found in Path(folder).glob("*-info/entry_points.txt"))
    return any(f"[{GROUP}]".encode() in listing.read_bytes() for listing in listings)


@cache
def installed() -> tuple[_Plugin, ...]:
    if not _any_declared():
        return ()
    from importlib.metadata import entry_points

    plugins = []
    for point in entry_points(group=GROUP):
        try:
            plugins.append(_Plugin(point.value, _declared(point.load()())))
        except Exception as error:  # another package's fault must not halt the venture, and `doctor` shows it
            plugins.append(_Plugin(point.value, None, line(repr(error), 300)))
    return tuple(plugins)


def _declared(action: object) -> Action[Any]:
    if not (isinstance(action, Action) and issubclass(action.args, Args) and action.summary):
        raise TypeError("it must be a subclass of Action with name, summary and args")
    if not re.fullmatch(r"[a-z]\w*(\.\w+)+", action.name):
        raise ValueError("its name must be like shop.restock")
    return action


def _usable(venture: Venture) -> Iterator[_Plugin]:
    taken = {action.name for action in declared_actions(venture)} if installed() else set()
    for plugin in installed():
        name = plugin.action.name if plugin.action else ""
        if name in taken:
            yield _Plugin(plugin.source, None, f"there is already an action {name}")
        elif name.startswith(catalogs.prefixes(venture)):
            yield _Plugin(plugin.source, None, f"its name cannot begin with {name.partition('.')[0]}")
        else:
            taken |= {name} if name else set()
            yield plugin


def _actions(venture: Venture) -> list[Action[Any]]:
    return [plugin.action for plugin in _usable(venture) if plugin.action]


def _guard(action: Action[Any], call: Call[Any]) -> None:
    if any(action is plugin.action for plugin in installed()):
        leaks.require_no_secrets(call.venture, "An argument", call.args.model_dump_json().encode())


def _missing(venture: Venture) -> list[str]:
    return [f"The plugin {each.source} is left out: {each.problem}." for each in _usable(venture) if each.problem]


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    for plugin in _usable(venture):
        if plugin.action:
            yield Check(f"Plugin {plugin.source}", "pass", f"It adds {plugin.action.name}.")
        else:
            yield Check(f"Plugin {plugin.source}", "fail", plugin.problem, "Update or uninstall its package.")


FEATURE = Feature(MoreActions(_actions), Guard(_guard), Missing(_missing), Checks(_checks))
