"""A shift is written as a generator, which yields replies and is sent their results."""

import re
from collections.abc import Callable, Generator
from typing import TypeVar

from solvent.rehearsal.services.model import Say, Seen, call, calls
from solvent.rehearsal.stage import Script

T = TypeVar("T")
Steps = Generator[Say, list[str], T]


def script(shift: Callable[[str], Steps[Say]]) -> Script:
    """`shift` is given the brief, and returns its `finish`. It is replayed for each request, so it keeps nothing."""

    def reply(seen: Seen) -> Say:
        steps, results = shift(seen.brief), [turn.text for turn in seen.turns if turn.role == "tool"]
        try:
            say = next(steps)
            for _ in range(seen.step):
                taken, results = results[: len(say.calls)], results[len(say.calls) :]
                say = steps.send(taken)
        except StopIteration as ended:
            say = ended.value
        return say

    return reply


def do(*says: Say) -> Steps[list[str]]:
    """In one reply."""
    return (yield calls(*says)) if says else []


def act(action: str, /, **args: object) -> Say:
    return call("act", action=action, args=args)


def shell(command: str) -> Say:
    return call("shell", command=command)


def write(path: str, content: str) -> Say:
    return call("write", path=path, content=content)


def finish(summary: str, next_action: str, **more: object) -> Say:
    return call("finish", summary=summary, next_action=next_action, **more)


def section(brief: str, title: str) -> str:
    return first(rf"(?ms)^# {re.escape(title)}\n(.*?)(?=\n\n# |\Z)", brief)


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
