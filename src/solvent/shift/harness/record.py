"""Logs a program's tool calls as the loop logs its own, and knows what an interrupted run has done."""

import json
import time

from solvent.core.text import clip
from solvent.evidence.record import arguments
from solvent.evidence.steps import Step
from solvent.gate import features
from solvent.gate.action import LocalAction
from solvent.gate.events import ActionDone, ActionUnknown, RequestOpened
from solvent.models.events import ToolFinished, ToolStarted
from solvent.shift.harness.program import Began
from solvent.shift.tools import LARGEST_RESULT, Result
from solvent.shift.transcript import Transcript
from solvent.store.venture import Venture
from solvent.venture.shifts import Shift

_MOST_OPEN = 200


class Record:
    """Calls may overlap, but the log's readers take each result to belong to the start before it."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._open: dict[str, tuple[str, str, float]] = {}
        self._logged: str | None = None

    def begin(self, call: Began, *, at_once: bool = False) -> None:
        """While another call is open, its start is logged with its result."""
        key = str(call.id)
        if key in self._open or (len(self._open) >= _MOST_OPEN and not at_once):
            return
        written = json.dumps(call.arguments, ensure_ascii=False)
        self._open[key] = str(call.tool), written, time.monotonic()
        if at_once or self._logged is None:
            self._transcript.log_start(str(call.tool), written)
            self._logged = key

    def end(self, key: str, result: Result) -> Step | None:
        if key not in self._open:
            return None
        tool, written, began = self._open.pop(key)
        if self._logged != key:
            self._transcript.log_start(tool, written)
        text, seconds, self._logged = clip(result.text, LARGEST_RESULT), time.monotonic() - began, None
        self._transcript.log_result(tool, Result(text, result.ok, result.png), seconds)
        step = Step(tool, arguments(written), text, seconds=seconds, ok=result.ok)
        if not step.ok:
            self._transcript.failed.append(step)
        return step

    def end_all(self, result: Result) -> None:
        for key in list(self._open):
            self.end(key, result)


def same(given: object) -> str:
    """Equal for two calls of `act` that ask for the same."""
    action, args = (given.get("action"), given.get("args") or {}) if isinstance(given, dict) else (None, given)
    return json.dumps([action, arguments(args) if isinstance(args, str) else args], sort_keys=True)


def effects(venture: Venture, shift: Shift) -> dict[str, str]:
    """What came of each `act` in the shift that had an effect or opened a request, by `same`."""
    known, found, asked = features.actions(venture), {}, None
    kinds = (ToolStarted, ToolFinished, RequestOpened, ActionDone, ActionUnknown)
    for event in venture.log.scan(shift=shift.id, kinds=kinds):
        match event.payload:
            case ToolStarted(tool="act"):
                given = arguments(venture.log.body(event.body))
                action = known.get(str(given.get("action"))) if isinstance(given, dict) else None
                asked = same(given) if action and (action.has_effect or isinstance(action, LocalAction)) else None
            case ToolStarted() | ToolFinished():
                asked = None
            case RequestOpened(request=request) if asked:
                found[asked] = f"It became request {request}."
            case _ if asked:
                found[asked] = venture.log.body(event.body)
    return found
