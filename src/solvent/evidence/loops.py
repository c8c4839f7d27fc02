"""Notices, within one shift, that an agent is repeating itself."""

import re
from collections import Counter, deque
from typing import Literal

from solvent.evidence.novelty import Novelty, uncommented
from solvent.evidence.steps import Step, gist, text_of

LONGEST_CYCLE = 6
STALE_TO_NUDGE = 6
STALE_TO_END = 9
REAL_WAIT_S = 1

_SLEEP = re.compile(r"\bsleep[ (]+(\d*\.?\d+)([mh]\b)?")
_WAITING = re.compile(r"sleep|wait|watch|poll|tail -[fF]")


class LoopWatch:
    """Give it each call of a shift in turn. It always nudges before it ends, and forgets a loop that was left."""

    def __init__(self) -> None:
        self.why = ""
        """What is being repeated, as a sentence; set with each "nudge" and "end"."""
        self.length = 0
        """How many of the latest calls the repetition covers; 0 while there is none."""
        self._novelty = Novelty()
        self._recent: deque[int] = deque(maxlen=LONGEST_CYCLE)
        self._runs = [0] * LONGEST_CYCLE
        """For each length of cycle, how many calls in a row matched the call that far back."""
        self._stale: Counter[int] = Counter()
        self._stale_calls = 0
        self._nudged = False

    def see(self, step: Step) -> Literal["fine", "nudge", "end"]:
        compared = self._novelty.see(step)
        if compared.new or _waited(step):
            self._start_afresh()
        else:
            self._stale[compared.likeness] += 1
            self._stale_calls += 1
            for back, earlier in enumerate(self._recent):
                self._runs[back] = self._runs[back] + 1 if earlier == compared.exact else 0
        self._recent.appendleft(compared.exact)
        if not self._stale_calls:
            return "fine"
        if self._nudged:
            return "end" if self._is_looping(step, compared.likeness, rounds=2, stale=STALE_TO_END) else "fine"
        self._nudged = self._is_looping(step, compared.likeness, rounds=1, stale=STALE_TO_NUDGE)
        return "nudge" if self._nudged else "fine"

    def _start_afresh(self) -> None:
        if self._stale_calls:
            self._stale.clear()
            self._runs = [0] * LONGEST_CYCLE
            self._stale_calls, self._nudged, self.length = 0, False, 0

    def _is_looping(self, step: Step, likeness: int, *, rounds: int, stale: int) -> bool:
        """Whether a cycle has repeated exactly more than `rounds` times, or `stale` calls have brought nothing new."""
        for size, run in enumerate(self._runs, 1):
            if run > rounds * size:
                self.length = run + size
                self.why = (
                    f"The same call ran {self.length} times with the same result: {gist(step)}"
                    if size == 1
                    else f"The same {size} calls went round for {self.length} calls with the same results: {gist(step)}"
                )
                return True
        # A second look at many different things is not a loop: one of them must itself keep coming back.
        if self._stale_calls >= stale and self._stale[likeness] > rounds:
            self.length = self._stale_calls + 1
            self.why = f"{self.length} calls in a row brought nothing new but a counter, comment or time: {gist(step)}"
            return True
        return False


def _waited(step: Step) -> bool:
    """Whether the call asked to wait and, if it was timed, did. A slow command does not count."""
    asked = uncommented(step.command) or f"{step.tool} {step.argument('action')}"
    if not _WAITING.search(asked):
        return False
    stated = [float(amount) * (60 if unit else 1) for amount, unit in _SLEEP.findall(asked)]
    if step.seconds:
        return step.seconds >= 0.9 * REAL_WAIT_S and (not stated or sum(stated) >= REAL_WAIT_S or "do" in asked)
    return sum(stated) >= REAL_WAIT_S or (not step.command and bool(re.search("[1-9]", text_of(step.input))))
