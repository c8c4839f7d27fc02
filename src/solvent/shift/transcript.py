"""A shift's conversation. Each turn is in the log before it is used, so a crash loses nothing and repeats nothing."""

import json
from base64 import b64decode, b64encode
from typing import Any

from solvent.core.events import Event
from solvent.models.turns import Reply, Said, ToolCall, ToolResult, Turn
from solvent.shift.brief import Brief
from solvent.shift.tools import Result
from solvent.store.venture import Venture
from solvent.venture import shifts
from solvent.venture.shifts import Shift

_OUTCOMES = ("action.done", "action.failed", "action.unknown", "action.refused", "request.opened")


class Transcript:
    def __init__(self, venture: Venture, shift: Shift) -> None:
        self.system = ""
        self.history: list[Turn] = []
        self.steps = 0
        """Replies in the whole shift, over all its conversations."""
        self.read_seq = 0
        self.seen_seq = 0
        """The last item of news that a reply has followed."""
        self.unanswered: list[ToolCall] = []
        self.answered = 0
        """Of the last reply's calls."""
        self.interrupted: str | None = None
        """Set when the first unanswered call had started. It is what is known of its outcome, if anything."""
        self.reminders: list[str] = []
        """The topic of each thing that Solvent has said in this shift."""
        self._venture = venture
        self._shift = shift
        for event in venture.log.scan(shift=shift.id):
            self._replay(event, venture.log.body(event.body))

    def _replay(self, event: Event, body: str) -> None:
        data, log = event.data, self._venture.log
        if event.kind == "shift.briefed":
            self.system, self.history, self.read_seq = log.body(data["system"]), [Said(body)], data["read"]
        elif event.kind == "shift.told":
            self._told(body, data["topic"], data["read"])
        elif event.kind == "model.done" and data["purpose"] == "shift":
            stored = json.loads(body)
            self.add_reply(Reply(**{**stored, "calls": tuple(ToolCall(**call) for call in stored["calls"])}))
        elif event.kind == "tool.started":
            self.interrupted = ""
        elif event.kind in _OUTCOMES and self.interrupted is not None and self.unanswered[0].name == "act":
            self.interrupted = f"Request {data['request']} is waiting." if event.kind == "request.opened" else body
        elif event.kind == "tool.finished":
            self._answered(body, b64decode(log.body(data["png"])) if data.get("png") else None)

    def begin(self, brief: Brief) -> None:
        with self._venture.store.write():
            data = {"system": self._venture.log.keep(brief.system), "read": brief.read_seq}
            self._append("shift.briefed", data, brief.text)
        self.system, self.history, self.read_seq = brief.system, [Said(brief.text)], brief.read_seq

    def tell(self, topic: str, text: str, read_seq: int | None = None) -> None:
        self._append("shift.told", {"topic": topic, "read": read_seq or self.read_seq}, text)
        self._told(text, topic, read_seq or self.read_seq)

    def add_reply(self, reply: Reply) -> None:
        """The gate has logged it already, with its cost. `finish` waits for the calls beside it."""
        self.history.append(reply)
        self.unanswered = sorted(reply.calls, key=lambda call: call.name == "finish")
        self.answered = 0
        self.steps += 1
        self.seen_seq = self.read_seq

    def start(self, call: ToolCall) -> None:
        self._append("tool.started", {"tool": call.name[:80]}, call.arguments, actor=self._shift.agent)

    def answer(self, result: Result, seconds: float = 0) -> None:
        """To the first unanswered call."""
        venture, text = self._venture, self._venture.store.clean(result.text)
        with venture.store.write(flush=False):
            data: dict[str, Any] = {"tool": self.unanswered[0].name[:80], "ok": result.ok, "seconds": round(seconds, 1)}
            if result.png:
                data["png"] = venture.log.keep(b64encode(result.png).decode())
            self._append("tool.finished", data, text)
        self._answered(text, result.png)

    def _told(self, text: str, topic: str, read_seq: int) -> None:
        self.history.append(Said(text))
        self.reminders.append(topic)
        self.read_seq = read_seq

    def _answered(self, text: str, png: bytes | None) -> None:
        call = self.unanswered.pop(0)
        self.answered += 1
        self.history.append(ToolResult(call.id, call.name, text, png))
        self.interrupted = None

    def _append(self, kind: str, data: dict[str, Any], body: str, **who: Any) -> None:
        with self._venture.store.write():
            shifts.require_held(self._venture, self._shift.id, self._shift.holder)
            self._venture.log.append(kind, data, shift=self._shift.id, body=body, **who)
