"""What a shift has done so far, from the record and not from the model: for a new conversation, or a lost handover."""

from solvent.core.text import clip, line
from solvent.evidence.record import steps_of
from solvent.evidence.steps import gist
from solvent.gate import action_records, features
from solvent.gate.action import LocalAction
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.shifts import Handover, Shift


def _finished_actions(venture: Venture, shift: Shift) -> list[str]:
    """Those with no effect, such as a page read, are left out: doing one again does no harm."""
    known = features.actions(venture)
    return [
        f"- {record.name} {line(venture.store.encode(record.args), 120)}: {record.state}"
        for record in action_records.find(venture, shift=shift.id, states=("done", "unknown"), other_than="model")
        if (action := known.get(record.name)) is None or action.has_effect or isinstance(action, LocalAction)
    ]


def so_far(venture: Venture, shift: Shift, last_words: str, size: int, why: str = "") -> str:
    """`size` is the bytes to spend on recent steps. Finished actions are always listed."""
    steps = steps_of(venture, shift.id)
    filled = f"The context filled after {len(steps)} tool calls, so this is a new conversation in the same shift."
    lines = [why or filled]
    if actions := _finished_actions(venture, shift):
        lines += ["Already done; do not repeat:", *actions[-40:]]
    if steps:
        recent = (f"- {gist(step, 100)} -> {line(str(step.output), 60)}" for step in steps[-size // 400 - 1 : -1])
        lines += ["Latest calls:", *recent, f"- {gist(steps[-1], 200)} ->\n{clip(str(steps[-1].output), size // 2)}"]
    if last_words:
        lines.append(f"You last said: {line(last_words, 400)}")
    return "\n".join(lines)


def after_filter(venture: Venture, shift: Shift) -> str:
    """It quotes no output, since one of them may be what the filter refused."""
    lines = ["The provider's content filter refused your conversation, so this is a new one in the same shift."]
    if actions := _finished_actions(venture, shift):
        lines += ["Already done; do not repeat:", *actions[-40:]]
    if steps := steps_of(venture, shift.id):
        lines += ["Latest calls; the last may be the cause:", *(f"- {gist(step, 60)}" for step in steps[-8:])]
    return "\n".join(lines)


def handover(venture: Venture, shift: Shift, reason: str) -> Handover | None:
    """For a shift that ended without `finish`. None if it did nothing, so that the last handover stands."""
    steps = steps_of(venture, shift.id)
    if not steps:
        return None
    last = shifts.last_with_handover(venture, shift.agent)
    planned = last.handover.next_action if last and last.handover else "Read GOALS.md and take its next step."
    actions = _finished_actions(venture, shift)[-4:]
    lines = [
        f"The shift was cut off, so Solvent wrote this. {line(reason, 200)}",
        f"Last calls: {'; '.join(gist(step, 60) for step in steps[-3:])}",
        *(["Already done:", *actions] if actions else []),
    ]
    return Handover("\n".join(lines), planned, by_agent=False)
