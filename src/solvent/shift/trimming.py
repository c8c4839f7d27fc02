"""Old tool output is paid for at every step. Now and then it is replaced by a line that says how to read it again."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from solvent.models.prices import Rates
from solvent.models.turns import Carried, Reply, Stub, ToolResult, Turn

KEPT_WHOLE = 5
"""The latest results."""
SMALLEST_CUT, SMALLEST_STUBBED = 16_000, 300
"""Characters: of all that one cut removes, and of one result."""
_PICTURE = 6000
"""Characters that cost as much."""
_USUAL = Rates(input=Decimal(1), cache_read=Decimal("0.1"), cache_write=Decimal("1.25"), output=Decimal(0))
"""For a price that says nothing of a cache. Most servers have one all the same, local ones too."""
_ASKED_FOR = re.compile(r"\W*output (\d{1,18})\W*", re.IGNORECASE)


def boundary(history: Sequence[Turn]) -> int:
    """Where the turns that stay whole begin. It is a reply, so that no reply's results are parted."""
    results = 0
    for index in reversed(range(len(history))):
        results += isinstance(history[index], ToolResult)
        if results >= KEPT_WHOLE and isinstance(history[index], Reply):
            return index
    return 0


def is_worth_it(history: Sequence[Turn], since: int, rates: Rates | None, steps_left: int) -> bool:
    """Whether to cut now. `since` is the last cut's boundary. With no `rates` the context is full, and price is moot.

    A cut breaks the cache, so what follows it is paid for afresh. It is cheapest to cut once the old output has cost
    that much to carry, provided that enough steps are left to earn it back.
    """
    end = boundary(history)
    old = carried = 0
    for turn in history[since:end]:
        old += _size(turn) if _is_large(turn) else 0
        carried += old if isinstance(turn, Reply) else 0
    if old < SMALLEST_CUT or rates is None:
        return old >= SMALLEST_CUT
    rates = rates if rates.cache_read < rates.input else _USUAL
    kept = sum(map(_size, history[since:-1])) - old
    price = kept * (max(rates.input, rates.cache_write) - rates.cache_read)
    return min(carried + old, old * steps_left) * rates.cache_read >= price


def cut(history: Sequence[Turn], end: int, events: Mapping[int, int]) -> list[Turn]:
    """`events` gives the event that holds each result, by its place in the history."""
    turns = list(history)
    stubbed = [index for index in range(end) if _is_large(turns[index])]
    for index, turn in enumerate(history):
        if isinstance(turn, Reply) and not isinstance(turn, Carried):
            turns[index] = Carried(**vars(turn))
        elif isinstance(turn, ToolResult) and index in stubbed:
            text = f'[cut; to reread: recall "output {events[index]}"]'
            turns[index] = Stub(turn.call_id, turn.name, text, ends_a_cut=index == stubbed[-1])
    # A provider that caches only at marks needs the last cut's to read from, and this one's to write to.
    for index in [index for index, turn in enumerate(turns) if isinstance(turn, Stub) and turn.ends_a_cut][:-2]:
        turns[index] = replace(turns[index], ends_a_cut=False)  # type: ignore[call-arg]  # a Stub
    return turns


def asked_for(query: str) -> int | None:
    """The event that a `recall` asks for, if it follows a stub's advice."""
    return int(found[1]) if (found := _ASKED_FOR.fullmatch(query)) else None


def _is_large(turn: Turn) -> bool:
    return isinstance(turn, ToolResult) and _size(turn) >= SMALLEST_STUBBED


def _size(turn: Turn) -> int:
    if isinstance(turn, Reply):
        return len(turn.text) + sum(len(call.arguments) for call in turn.calls)
    return len(turn.text) + (_PICTURE if isinstance(turn, ToolResult) and turn.png else 0)
