"""What an agent can do, generated from what is configured, so that it is never out of date."""

import shutil

from solvent.core.errors import SolventError
from solvent.core.text import clip, nearest
from solvent.gate import features, policy
from solvent.store.venture import Venture

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_PROGRAMS = "python3 pip node npm git curl jq sqlite3 gcc go ffmpeg pandoc libreoffice tesseract"
LISTING_SIZE = 2200
_FREE, _ASKS, _VARIES = "Free to use", "The owner decides", "The owner decides some"
_MEANINGS = {
    "allow": "It runs without asking.",
    "announce": "It runs, and the owner is told.",
    "ask": "The owner decides.",
    "never": "The owner has ruled it out.",
}


def programs(venture: Venture, agent: str) -> str:
    if "shell" not in venture.settings.agents[agent].tools:
        return ""
    found = [name for name in _PROGRAMS.split() if shutil.which(name, path=_SYSTEM_PATH)]
    more = "You can add packages under ~ (pip, npm -g; no apt), and they last."
    return f"Installed: {', '.join(['bash', *found])}. {'No packages can be added.' if venture.simulated else more}"


def listing(venture: Venture, agent: str) -> str:
    if "act" not in venture.settings.agents[agent].tools:
        return ""
    groups: dict[str, list[str]] = {_FREE: [], _ASKS: [], _VARIES: []}
    size = left_out = 0
    rules: list[str] = []
    for name, action in features.offered(venture, agent).items():
        rule = policy.usual(venture, action)
        if rule == "never":
            continue
        size += len(shown := action.signature() if action.common else name)
        if size > LISTING_SIZE:
            left_out += 1
        elif rule == "ask":
            exceptions = policy.exceptions(venture, action, agent)
            groups[_VARIES if exceptions else _ASKS].append(shown)
            rules += [f"{name}: {' '.join(exceptions)}"] if exceptions else []
        else:
            groups[_FREE].append(shown)
    lines = [f"{title}: {', '.join(items)}" for title, items in groups.items() if items] + rules
    return "\n".join([*lines, f"{left_out} more: see help."] if left_out else lines)


def describe(venture: Venture, agent: str, name: str | None) -> str:
    offered = features.offered(venture, agent)
    if name is None:
        usable = (action for action in offered.values() if policy.usual(venture, action) != "never")
        return clip("\n".join(f"{action.signature()}: {action.summary}" for action in usable), 16_000)
    if name not in offered:
        raise SolventError(f"You have no action {name[:80]!r}.", nearest(name, offered))
    action = offered[name]
    rule = " But: ".join([_MEANINGS[policy.usual(venture, action)], *policy.exceptions(venture, action, agent)])
    return f"{action.help()}\n{rule}"
