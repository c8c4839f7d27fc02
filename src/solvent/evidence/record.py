"""What a shift did, read back from the log as steps."""

import json

from solvent.evidence.steps import Step
from solvent.models.events import ToolFinished, ToolStarted
from solvent.store.venture import Venture


def arguments(written: str) -> object:
    """A tool's arguments, or their raw text if they are malformed."""
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return written


def steps_of(venture: Venture, shift: int) -> list[Step]:
    """Every tool call but `finish`, with what came back."""
    steps, written = [], ""
    for event in venture.log.scan(shift=shift, kinds=(ToolStarted, ToolFinished)):
        body = venture.log.body(event.body)
        if event.kind == ToolStarted.KIND:
            written = body
        else:
            call = ToolFinished.of(event)
            steps.append(Step(call.tool, arguments(written), body, event.at, shift, call.seconds, call.ok))
    return steps
