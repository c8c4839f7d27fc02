"""What every shift is given: its memory, and word of what is out of its reach."""

from solvent.gate import readiness
from solvent.gate.features import AfterShift, BeforeShift, Feature, Section
from solvent.shift import checkpoints, contacts, memory_sections, owner_sections
from solvent.store.venture import Venture


def _not_connected(venture: Venture, agent: str) -> str:
    if not (lacks := readiness.lacking(venture)):
        return ""
    return (
        f"The venture cannot {readiness.in_words(lacks)} until the owner connects more. They know, so do not ask "
        "or work around it. Do what does not need that, and otherwise wait."
    )


FEATURE = Feature(
    Section("Not connected", _not_connected, 500),
    contacts.Contacts(),
    Section("What the owner said earlier", owner_sections.earlier, owner_sections.EARLIER_SIZE),
    *memory_sections.SECTIONS,
    BeforeShift(checkpoints.take_before),
    AfterShift(checkpoints.take_after),
    AfterShift(memory_sections.search_ahead),
)
