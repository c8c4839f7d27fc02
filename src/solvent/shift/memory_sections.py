"""The sections of the brief that come from memory: lasting facts, notes that may help, and skills."""

import sys

from solvent.gate.features import Section
from solvent.memory import model, skill_uses, skills
from solvent.memory.search import NOT_FILES
from solvent.shift.brief import own_file
from solvent.shift.recall import distinct, format_hit, search
from solvent.store.venture import Venture
from solvent.venture import agent_memory, shifts
from solvent.venture.shifts import Shift

MEMORY_SIZE = 2000
SHARED_SIZE = 1000
NOTES_SIZE = 750
SKILLS_SIZE = 850
_CUT_NOTICE = 200
_NOTES, _NOTE_SIZE = 4, 240
_FITTING_SKILLS = 3


def _lasting_facts(venture: Venture, agent: str) -> str:
    return own_file(venture, f"{venture.settings.folder_of(agent)}MEMORY.md", MEMORY_SIZE)


def _shared_facts(venture: Venture, agent: str) -> str:
    return own_file(venture, "MEMORY.md", SHARED_SIZE) if venture.settings.folder_of(agent) else ""


def _next_action(venture: Venture, agent: str) -> str:
    last = shifts.last_with_handover(venture, agent)
    return last.handover.next_action if last and last.handover else ""


def _relevant_notes(venture: Venture, agent: str, *, hurry: bool = True) -> str:
    """Without old handovers: their next actions resemble this one, and are out of date."""
    query, own = _next_action(venture, agent), venture.settings.folder_of(agent)
    told = {f"{own}MEMORY.md": _lasting_facts(venture, agent)}
    if own:
        told["MEMORY.md"] = _shared_facts(venture, agent)
    whole = {path for path, text in told.items() if f"[Cut: {path}" not in text} | {f"{own}GOALS.md"}

    def wanted(path: str) -> bool:
        return path not in whole and not path.startswith((*NOT_FILES, "skills/"))

    lines, bytes_left = [], NOTES_SIZE
    for hit in distinct(search(venture, agent, query, _NOTES * 4, wanted, again=True, hurry=hurry)):
        shown = format_hit(hit, query, _NOTE_SIZE)
        if hit.text not in told.get(hit.path, "") and len(shown.encode()) < bytes_left:
            lines.append(shown)
            bytes_left -= len(shown.encode()) + 1
    return "\n".join(lines[:_NOTES])


def search_ahead(venture: Venture, shift: Shift) -> None:
    """Loads the embedding model after this shift, when nobody is waiting, so that the next can begin without it."""
    if model.is_due(venture.settings.memory.model, agent_memory.index_folder(venture)):
        _relevant_notes(venture, shift.agent, hurry=False)


def _skills(venture: Venture, agent: str) -> str:
    """When not all fit, first those that suit the next action, then those used last."""
    found = skills.find(venture.folder.workspace)
    if len((everything := skills.listing(found, sys.maxsize)).encode()) <= SKILLS_SIZE:
        return everything
    hits = search(
        venture, agent, _next_action(venture, agent), _FITTING_SKILLS, lambda path: path.startswith("skills/")
    )
    fitting = [skills.name_of(hit.path) for hit in hits]
    order = {name: rank for rank, name in enumerate(dict.fromkeys([*fitting, *skill_uses.by_name(venture)]))}
    return skills.listing(sorted(found, key=lambda skill: order.get(skill.name, len(order))), SKILLS_SIZE)


SECTIONS = (
    Section("Your MEMORY.md", _lasting_facts, MEMORY_SIZE + _CUT_NOTICE),
    Section("The team's MEMORY.md", _shared_facts, SHARED_SIZE + _CUT_NOTICE),
    Section("Notes that may help", _relevant_notes, NOTES_SIZE),
    Section("Skills (read skills/NAME/SKILL.md before use)", _skills, SKILLS_SIZE),
)
