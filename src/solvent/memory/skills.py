"""Skills in the Agent Skills format: `skills/NAME/SKILL.md`, advice that an agent reads when it needs it.

Only the name and description are interpreted. A field such as `allowed-tools` grants nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from solvent.core.text import line, printable
from solvent.memory.own_files import DEPENDENCIES
from solvent.sandbox import safe_files

PATH = re.compile(r"skills/.+/(?i:SKILL\.md)")

_HEAD_BYTES = 16_000
_DESCRIPTION_CHARACTERS = 1024
_LISTED_BYTES = 120
_FRONT_MATTER = re.compile(
    r"\s*(?:<!--(?:(?!-->).)*+-->\s*)*-{3,}[ \t]*\n(.*?\n)??(?:-{3,}|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_BARE_DESCRIPTION = re.compile(r"^(description:)[ \t]*([^\s\"'|>].*)$", re.MULTILINE)
_DESCRIPTION = r"""(?im)^(INDENT)["']?description["']?[ \t]*[:\uff1a](.*(?:\n(?!(?:\1)?[\w"'-]+[ \t]*:|#).*)*)"""
"""With the lines that follow, up to the next field."""


@dataclass(frozen=True)
class Skill:
    name: str
    """Its folder under `skills/`, which the format makes the same as the `name` field."""
    path: str
    description: str = ""
    problem: str = ""
    """Why it cannot be listed, if so."""


def find(workspace: Path) -> list[Skill]:
    paths = [entry.path for entry in safe_files.walk(workspace, "skills", DEPENDENCIES)]
    return [parse(path, safe_files.head(workspace, path, _HEAD_BYTES) or b"") for path in paths if PATH.fullmatch(path)]


def parse(path: str, data: bytes) -> Skill:
    return Skill(name_of(path), path, *_described(data[:_HEAD_BYTES]))


def name_of(path: str) -> str:
    return path.removeprefix("skills/").rpartition("/")[0]


def listing(skills: Sequence[Skill], size: int) -> str:
    """As many as fit in `size` bytes, in the order given, and a count of the rest."""
    lines: list[str] = []
    space = size - len(_more(len(skills)))
    for skill in skills:
        about = f"cannot be used: {skill.problem}" if skill.problem else skill.description
        item = f"- {line(skill.name)}: {line(about, _LISTED_BYTES)}"
        space -= len(item.encode()) + 1
        if space < 0:
            return "\n".join([*lines, _more(len(skills) - len(lines))])
        lines.append(item)
    return "\n".join(lines)


def _more(count: int) -> str:
    return f"{count} more: find them with recall."


@lru_cache(maxsize=512)
def _described(head: bytes) -> tuple[str, str]:
    """The description, or else the problem."""
    # Text pasted from a web page has no-break spaces, which YAML does not take for spaces.
    lines = head.decode("utf-8-sig", "replace").replace("\xa0", " ").splitlines()
    found = _FRONT_MATTER.match(printable("\n".join(lines)))
    if not found:
        return "", "it must be UTF-8 text that starts with a name and a description between two --- lines"
    description = _as_yaml(front_matter := found[1] or "")
    # Much front matter is not valid YAML, as with `argument-hint: [file] [--all]`, and only this one field is needed.
    fields = (re.search(_DESCRIPTION.replace("INDENT", indent), front_matter) for indent in ("", r"[ \t]+"))
    if not description and (field := next(filter(None, fields), None)):
        written = field[2].strip()
        description = _as_yaml(f"description: {written}") or re.sub(r"(?s)^[|>][+-]?\s|^([\"'])(.*)\1$", r"\2", written)
    if not re.search(r"\w", description):
        return "", "its front matter needs a line `description: what it does and when to use it`"
    return " ".join(description.encode(errors="replace").decode().split())[:_DESCRIPTION_CHARACTERS], ""


def _as_yaml(front_matter: str) -> str:
    """The description. Empty if there is none, or this is not YAML."""
    import yaml

    try:
        # People write `description: Use when: ...` and `description: Be the #1 shop`, and mean the whole line.
        # The base loader makes only strings, lists and tables, and never runs anything.
        fields = yaml.load(_BARE_DESCRIPTION.sub(r"\1 >-\n \2", front_matter), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two, for a bad \U escape.
        return ""
    description = fields.get("description") if isinstance(fields, dict) else None
    return description if isinstance(description, str) else ""
