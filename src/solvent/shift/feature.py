"""Memory, as a shift meets it: `recall`, its parts of the brief, and the checkpoints on either side of the shift."""

import re
import sys
from collections.abc import Callable

from solvent.core.text import line
from solvent.gate.features import AfterShift, BeforeShift, Feature, Section
from solvent.memory import of_venture, skills
from solvent.memory.search import HANDOVER, Hit
from solvent.shift.brief import own_file
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.shifts import Shift

MEMORY_SIZE = 2000
SHARED_SIZE = 1000
NOTES_SIZE = 750
SKILLS_SIZE = 850
_CUT_NOTICE = 200
_RECALLED, _RECALLED_SIZE = 10, 600
_NOTES, _NOTE_SIZE = 4, 240
_FITTING_SKILLS = 3
_PATIENCE = 2000
"""A few seconds of embedding. A large import must not hold a shift up."""


def recall(venture: Venture, agent: str, query: str) -> str:
    hits = _distinct(_search(venture, agent, query, _RECALLED * 3))[:_RECALLED]
    return "\n".join(_shown(hit, query, _RECALLED_SIZE) for hit in hits) or "Nothing found."


def _search(
    venture: Venture, agent: str, query: str, limit: int, wanted: Callable[[str], bool] | None = None
) -> list[Hit]:
    return of_venture.memory(venture).search(query, limit, of_venture.searcher(venture, agent), wanted, _PATIENCE)


def _distinct(hits: list[Hit]) -> list[Hit]:
    """A note that was written down every day is worth paying for once."""
    firsts: dict[str, Hit] = {}
    for hit in hits:
        firsts.setdefault(hit.text, hit)
    return list(firsts.values())


def _shown(hit: Hit, query: str, size: int) -> str:
    """On one line, so that no note can pass for a part of the brief. A long one is shown from where it matches."""
    text = hit.text.removeprefix("- ")
    if len(text.encode()) > size:
        folded = text.lower()
        words = [word for word in re.findall(r"\w{3,}", query[:500].lower()) if word in folded]
        start = folded.index(min(words, key=lambda word: (folded.count(word), -len(word)))) if words else 0
        text = f"…{text[start - size // 4 :]}" if start > size // 4 else text
    return f"{line(hit.path)}:{hit.line}: {line(text, size)}"


def _lasting_facts(venture: Venture, agent: str) -> str:
    return own_file(venture, f"{venture.settings.folder_of(agent)}MEMORY.md", MEMORY_SIZE)


def _shared_facts(venture: Venture, agent: str) -> str:
    return own_file(venture, "MEMORY.md", SHARED_SIZE) if venture.settings.folder_of(agent) else ""


def _next_action(venture: Venture, agent: str) -> str:
    last = shifts.last_with_handover(venture, agent)
    return last.handover.next_action if last and last.handover else ""


def _relevant_notes(venture: Venture, agent: str) -> str:
    """Without old handovers: their next actions resemble this one, and are out of date."""
    query, own = _next_action(venture, agent), venture.settings.folder_of(agent)
    told = {f"{own}MEMORY.md": _lasting_facts(venture, agent)}
    if own:
        told["MEMORY.md"] = _shared_facts(venture, agent)
    whole = {path for path, text in told.items() if f"[Cut: {path}" not in text} | {f"{own}GOALS.md"}

    def wanted(path: str) -> bool:
        return path not in whole and not path.startswith((HANDOVER, "skills/"))

    lines, room = [], NOTES_SIZE
    for hit in _distinct(_search(venture, agent, query, _NOTES * 4, wanted)):
        shown = _shown(hit, query, _NOTE_SIZE)
        if hit.text not in told.get(hit.path, "") and len(shown.encode()) < room:
            lines.append(shown)
            room -= len(shown.encode()) + 1
    return "\n".join(lines[:_NOTES])


def _skills(venture: Venture, agent: str) -> str:
    """When not all fit, first those that suit the next action, then those used last."""
    found = skills.find(venture.folder.workspace)
    if len((everything := skills.listing(found, sys.maxsize)).encode()) <= SKILLS_SIZE:
        return everything
    hits = _search(
        venture, agent, _next_action(venture, agent), _FITTING_SKILLS, lambda path: path.startswith("skills/")
    )
    fitting = [skills.name_of(hit.path) for hit in hits]
    order = {name: rank for rank, name in enumerate(dict.fromkeys([*fitting, *of_venture.skill_uses(venture)]))}
    return skills.listing(sorted(found, key=lambda skill: order.get(skill.name, len(order))), SKILLS_SIZE)


def checkpoint_before(venture: Venture, shift: Shift) -> None:
    """So that what others changed in between is not laid at this shift's door."""
    of_venture.checkpoints(venture).take(venture.now(), f"before shift {shift.id}")


def checkpoint_after(venture: Venture, shift: Shift) -> None:
    taken = of_venture.checkpoints(venture).take(venture.now(), f"shift {shift.id} by {shift.agent}", shift.id)
    written = {change.path for change in taken.changes if change.kind == "added"} if taken else set()
    commands = "\n".join(
        venture.log.body(event.body)
        for event in venture.log.scan(shift=shift.id, kinds=("tool.started",))
        if event.data["tool"] == "shell"
    )
    if "skills/" in commands:
        found = (skill for skill in skills.find(venture.folder.workspace) if skill.path not in written)
        used = [skill.name for skill in found if re.search(rf"skills/{re.escape(skill.name)}(?![\w.-])", commands)]
        of_venture.record_skill_uses(venture, shift.id, used)


FEATURE = Feature(
    Section("Your MEMORY.md", _lasting_facts, MEMORY_SIZE + _CUT_NOTICE),
    Section("The team's MEMORY.md", _shared_facts, SHARED_SIZE + _CUT_NOTICE),
    Section("Notes that may help", _relevant_notes, NOTES_SIZE),
    Section("Skills (read skills/NAME/SKILL.md before use)", _skills, SKILLS_SIZE),
    BeforeShift(checkpoint_before),
    AfterShift(checkpoint_after),
)
