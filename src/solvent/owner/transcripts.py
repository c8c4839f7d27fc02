"""A shift's events, put together as steps: what the model said, what it ran, what came back and what it cost."""

import json
from dataclasses import dataclass, field

from solvent.books import accounts, ledger
from solvent.core.events import Event
from solvent.core.text import clip
from solvent.evidence.record import arguments
from solvent.gate.events import ActionStarted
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
    """One reply of the model, and all that followed from it.

    What comes before the first has no reply. Nor has a cost that belongs to no step, such as that of a lost call.
    """

    reply: Event | None
    said: str = ""
    cost: int = 0
    parts: list[Part] = field(default_factory=list)
    apart: Event | None = None
    """The event of a cost that belongs to no step."""


@dataclass(frozen=True)
class Transcript:
    """The steps, with the earlier and later ones, add up to the cost."""

    steps: list[Step]
    earlier: int
    """The number of replies before these."""
    after: int | None
    """Where to go on from, if there is more."""
    replies: int
    cost: int
    """Of the whole shift so far."""
    earlier_cost: int
    later_cost: int


def transcript(venture: Venture, shift: int, after: int = 0) -> Transcript:
    with venture.store.read():
        events = venture.log.events(shift=shift, after=after, first=MOST_EVENTS)
        replies = [event.seq for event in venture.log.scan(shift=shift, kinds=[ModelDone]) if _is_reply(event)]
        costs = ledger.by_entry(venture, shift, accounts.METERED)
        steps = _steps(venture, events, costs)
    reached = None
    if len(events) == MOST_EVENTS:
        last = steps.pop() if len(steps) > 2 else None  # the next page starts with that step, whole
        cut = last and (last.reply or last.apart)
        reached = cut.seq - 1 if cut else events[-1].seq
    return Transcript(
        steps=[step for step in steps if step.reply or step.apart or step.parts or step.cost],
        earlier=sum(seq <= after for seq in replies),
        after=reached,
        replies=len(replies),
        cost=sum(costs.values()),
        earlier_cost=sum(cost for seq, cost in costs.items() if seq <= after),
        later_cost=sum(cost for seq, cost in costs.items() if reached and seq > reached),
    )


def _steps(venture: Venture, events: list[Event], costs: dict[int, int]) -> list[Step]:
    shown = {event.seq for event in feed.without_echoes(venture, events) if event.kind not in _LEFT_OUT}
    steps, call = [Step(None)], None
    for event in events:
        body = venture.log.body(event.body) if event.seq in shown else ""
        if _is_reply(event):
            steps.append(Step(event, "" if body == ERASED else clip(json.loads(body)["text"], LONGEST_SHOWN)))
        elif call is None and (event.seq in costs or isinstance(event.payload, ModelSettled)):
            steps.append(Step(None, apart=event))
        elif event.kind == ToolStarted.KIND:
            steps[-1].parts.append(call := Part(event, clip(_arguments_as_text(body), LONGEST_SHOWN)))
        elif event.kind == ToolFinished.KIND and call:
            call.answer, call.output, call = event, clip(body, LONGEST_SHOWN), None
        elif event.seq in shown:
            steps[-1].parts.append(Part(event, clip(body, LONGEST_SHOWN)))
        steps[-1].cost += costs.get(event.seq, 0)
    return steps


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
