"""Puts Solvent's warnings and news into a conversation that the program keeps."""

from typing import Any

from solvent.models.bodies import Json


def _turns_field(request: Json) -> str:
    return "input" if "input" in request else "messages"


def _answers(turn: Any) -> str | None:
    """The id of the call whose result this turn holds, in any dialect."""
    match turn:
        case {"call_id": str(call), "output": _} | {"tool_call_id": str(call)}:
            return call
        case {"content": [{"tool_use_id": str(call)}, *_]}:
            return call
    return None


class Notes:
    """A note follows one tool result in every later request, so that the provider's cache still hits."""

    def __init__(self) -> None:
        self._after: dict[str, str] = {}

    def free_place(self, request: Json) -> str | None:
        """The latest result, unless it has its note."""
        turns = request.get(_turns_field(request))
        latest = next(filter(None, map(_answers, reversed(turns))), None) if isinstance(turns, list) else None
        return None if latest in self._after else latest

    def add(self, place: str, text: str) -> None:
        self._after[place] = text

    def put_into(self, request: Json) -> Json:
        name, turns = _turns_field(request), []
        if not isinstance(request.get(name), list):
            return request
        for turn in request[name]:
            turns.append(turn)
            if note := self._after.get(_answers(turn) or ""):
                turns.append({"role": "user", "content": note})
        return {**request, name: turns}
