"""The owner's three files, as the log knows them: the baseline at launch, and every edit since."""

import platform
from importlib.metadata import version
from pathlib import Path

from solvent.books import capital, funds, rent
from solvent.core import money
from solvent.core.events import OWNER
from solvent.core.layout import read_owner_file
from solvent.gate import alerts
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import life, wakes

VERSIONS = Fact[dict[str, str]]("versions", {})
"""By file, the hash of its last known text."""
CONSTITUTION = Fact[str]("constitution", "")
"""The hash of the constitution that was frozen at launch."""


def _files(venture: Venture) -> dict[str, Path]:
    folder = venture.folder
    return {"settings": folder.settings, "mission": folder.mission, "constitution": folder.constitution}


def mission(venture: Venture) -> str:
    return read_owner_file(venture.folder.mission)


def constitution(venture: Venture) -> str:
    frozen = venture.store.get("constitution")
    return venture.log.body(frozen) if frozen else read_owner_file(venture.folder.constitution)


def launch(venture: Venture) -> bool:
    """Records the baseline and releases the budget. False if that was done before."""
    settings, store = venture.settings, venture.store
    with store.write():
        if venture.launched_at:
            return False
        versions = {name: venture.log.keep(read_owner_file(path)) for name, path in _files(venture).items()}
        budget = money.micros(settings.money.budget)
        baseline = {
            "name": settings.venture.name,
            "timezone": settings.venture.timezone,
            "currency": settings.venture.currency,
            "simulated": venture.simulated,
            "versions": {"solvent": version("solvent"), "python": platform.python_version()},
            "models": {name: {"api": model.api, "name": model.name} for name, model in settings.models.items()},
            "files": versions,
            "budget": money.exact(budget),
            "ceiling": money.exact(funds.ceiling_room(venture)),
        }
        venture.log.append("venture.launched", baseline, actor=OWNER, standing="confirmed")
        for name, path in _files(venture).items():
            venture.log.append("venture.baseline", {"file": name}, actor=OWNER, body=read_owner_file(path))
        store.put("launched_at", venture.now())
        store.put("currency", settings.venture.currency)
        store.put("ceiling", funds.ceiling(venture))
        store.put("constitution", versions["constitution"])
        store.put("versions", versions)
        capital.release(venture, budget, "Budget released at launch", key="launch")
        rent.start(venture)
        rent.charge(venture)
    return True


def record_edits(venture: Venture) -> list[str]:
    """Logs each file that differs from its last known version as an intervention, and gives their names."""
    store = venture.store
    with store.write():
        known, edited = store.get("versions"), []
        for name, path in _files(venture).items():
            text = read_owner_file(path)
            if (digest := venture.log.keep(text)) != known[name]:
                data = {"what": name, "intervention": True}
                venture.log.append("owner.intervened", data, actor=OWNER, standing="confirmed", body=text)
                known[name] = digest
                edited.append(name)
        if edited:
            rent.take_in_rate(venture)
            store.put("versions", known)
        _record_ceiling(venture)
        if "settings" in edited:  # a limit may be higher, or a cheaper model within reach
            wakes.lift_limits(venture)
            if life.current(venture).paused_for(life.OUT_OF_MONEY):
                life.revive(venture, "new settings")
        if known["constitution"] == store.get("constitution"):
            alerts.clear(venture, "constitution")
        else:
            text = "CONSTITUTION.md was edited, but agents keep the one frozen at launch. Put new rules in MISSION.md."
            alerts.notice(venture, "constitution", text)
    return edited


def _record_ceiling(venture: Venture) -> None:
    """In the log, so that the past can be shown as it was."""
    if (ceiling := funds.ceiling(venture)) != venture.store.get("ceiling"):
        venture.store.put("ceiling", ceiling)
        venture.log.append("books.ceiling", {"amount": money.exact(ceiling)})
        if funds.position(venture).withheld:
            alerts.send(venture, "ceiling", funds.why_withheld(venture))
