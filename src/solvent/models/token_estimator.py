"""How large a prompt can be, before it is sent. No token is shorter than a byte."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from solvent.models.turns import Reply, ToolResult, ToolSpec, Turn
from solvent.models.usage import Usage

REQUEST_FRAME = 400
"""For what a provider wraps around a prompt, beyond the slack that counting bytes already leaves."""
TURN_FRAME = 120
_IMAGE_TOKENS = 4000
_IMAGE_TOKENS_4O_MINI = 49_000
BYTES_A_TOKEN = 3
LIKELY_IMAGE_TOKENS = 1500


@dataclass(frozen=True)
class Size:
    at_most: int
    """Tokens. A true upper bound, for the hold."""
    likely: int
    """Tokens. A cautious guess, for the context."""


class TokenEstimator:
    """Follows one conversation: the tokens reported for the prefix that was sent, plus the bytes added since."""

    def __init__(self, model_name: str) -> None:
        self._image = _IMAGE_TOKENS_4O_MINI if "4o-mini" in model_name else _IMAGE_TOKENS
        self._first: Turn | None = None
        self._turns = 0
        self._usage: Usage | None = None

    def reported(self, history: Sequence[Turn], usage: Usage) -> None:
        self._first, self._turns, self._usage = history[0], len(history), usage

    def size(self, system: str, tools: Sequence[ToolSpec], history: Sequence[Turn]) -> Size:
        if self._usage and history[0] is self._first:
            known, added, fresh = self._usage.prompt, history[self._turns :], 0
            # Reasoning can go back in a form shorter than the tokens that it stands for.
            hidden = self._usage.reasoning
        else:
            known, added, hidden = 0, history, 0
            fresh = REQUEST_FRAME + _bytes(system) + sum(TURN_FRAME + _bytes(asdict(tool)) for tool in tools)
        text = fresh + sum(map(_turn_bytes, added))
        images = sum(isinstance(turn, ToolResult) and turn.png is not None for turn in added)
        likely = known + text // BYTES_A_TOKEN + images * LIKELY_IMAGE_TOKENS
        return Size(known + hidden + text + images * self._image, likely)


def _turn_bytes(turn: Turn) -> int:
    if isinstance(turn, Reply):
        said = _bytes(turn.text) + sum(TURN_FRAME + _bytes(call.arguments) for call in turn.calls)
        return TURN_FRAME + max(said, len(turn.wire.encode(errors="replace")))
    return TURN_FRAME + _bytes(turn.text)


def _bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
