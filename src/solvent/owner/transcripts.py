"""A shift's events, put together as steps: what the model said, what it ran, what came back and what it cost."""

import json
from dataclasses import dataclass, field

from solvent.core.events import Event
from solvent.core.text import clip
from solvent.evidence.record import arguments
from solvent.gate.events import ActionSettled, ActionStarted
from solvent.models.events import ModelDone, ModelSettled, ModelStarted, ToolFinished, ToolStarted
from solvent.owner import feed
from solvent.store.log import ERASED
from solvent.store.venture import Venture
from solvent.venture.events import HandoverLeft, ShiftQueued, ShiftStarted

MOST_EVENTS = 300
LONGEST_SHOWN = 3000
_LEFT_OUT = {kind.KIND for kind in (ModelStarted, ActionStarted, ShiftQueued, ShiftStarted, HandoverLeft)}


@dataclass
class Part:
    """An event. For a tool call, `text` is what was given to it, and `answer` is the event that holds `output`."""

    event: Event
    text: str = ""
    answer: Event | None = None
    output: str = ""


@dataclass
class Step:
    """One reply of the model, and all that followed from it. What comes before the first has no reply."""

    reply: Event | None
    said: str = ""
    cost: int = 0
    parts: list[Part] = field(default_factory=list)


@dataclass(frozen=True)
class Transcript:
    steps: list[Step]
    earlier: int
    """The number of replies before these."""
    after: int | None
    """Where to go on from, if there is more."""


def transcript(venture: Venture, shift: int, after: int = 0) -> Transcript:
    events = venture.log.events(shift=shift, after=after, first=MOST_EVENTS)
    steps, call = [Step(None)], None
    for event in feed.without_echoes(venture, events):
        if event.kind in _LEFT_OUT:
            continue
        body = venture.log.body(event.body)
        if _is_reply(event):
            steps.append(Step(event, "" if body == ERASED else clip(json.loads(body)["text"], LONGEST_SHOWN)))
        elif event.kind == ToolStarted.KIND:
            steps[-1].parts.append(call := Part(event, clip(_arguments_as_text(body), LONGEST_SHOWN)))
        elif event.kind == ToolFinished.KIND and call:
            call.answer, call.output = event, clip(body, LONGEST_SHOWN)
        else:
            steps[-1].parts.append(Part(event, clip(body, LONGEST_SHOWN)))
        if isinstance(payload := event.payload, ModelSettled | ActionSettled):
            steps[-1].cost += payload.cost
    reached = None
    if len(events) == MOST_EVENTS:
        cut = steps.pop().reply if len(steps) > 2 else None  # the next page starts with that step, whole
        reached = cut.seq - 1 if cut else events[-1].seq
    earlier = sum(map(_is_reply, venture.log.events(shift=shift, before=after + 1, kinds=[ModelDone])))
    return Transcript([step for step in steps if step.reply or step.parts], earlier, reached)


def _is_reply(event: Event) -> bool:
    return event.kind == ModelDone.KIND and ModelDone.of(event).purpose == "shift"


def _arguments_as_text(written: str) -> str:
    given = arguments(written)
    if not isinstance(given, dict):
        return written
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)}"
        for name, value in given.items()
    )
