"""Runs the loop and stall detectors over a history in one pass, holding one shift at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

from solvent.evidence.loops import LoopWatch
from solvent.evidence.stalls.changes import FileChange
from solvent.evidence.stalls.detector import COMMIT, StallWatch
from solvent.evidence.stalls.effects import notes_taken
from solvent.evidence.stalls.verdicts import Verdict, explain, stalls
from solvent.evidence.steps import Step, gist

BETWEEN_SHIFTS = timedelta(minutes=8)
"""Where a history does not name its shifts, a silence this long separates them."""
SHORTEST_ROUND, LONGEST_ROUND = 3, 20

Warn = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Entry:
    """A step, and where it stands in its history."""

    number: int
    step: Step
    place: str = ""
    """A commit's id or a session's name, where the number alone is not enough to find it."""
    agent: str = ""
    cost: float = 0
    """In dollars, as the other runtime estimated it. For the report only."""
    changes: list[FileChange] | None = None
    """A commit's diff, where it was read."""


@dataclass(frozen=True, slots=True)
class Position:
    number: int
    time: datetime | None
    place: str


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Literal["loop", "stall"]
    first: Position
    last: Position
    why: str
    steps: int
    cost: float
    shifts: int = 1
    examples: tuple[str, ...] = ()
    ongoing: bool = False
    """It runs to the end of its agent's history."""


@dataclass(frozen=True, slots=True)
class Audit:
    steps: int
    shifts: int
    wasted: int
    """Steps inside any finding."""
    findings: list[Finding]


@dataclass(frozen=True, slots=True)
class _Shift:
    first: Position
    last: Position
    steps: int
    cost: float
    looped: int
    example: str


@dataclass
class _Agent:
    watch: StallWatch = field(default_factory=StallWatch)
    shifts: list[_Shift] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    def see(self, shift: list[Entry], looped: set[int]) -> None:
        verdict = self.watch.see([entry.step for entry in shift], shift[0].changes)
        example = gist(shift[0].step, 100).removeprefix(f"{COMMIT} ") if verdict.stalled else ""
        in_loops = sum(entry.number in looped for entry in shift) if looped else 0
        self.verdicts.append(verdict)
        self.shifts.append(
            _Shift(_position(shift[0]), _position(shift[-1]), len(shift), _cost(shift), in_loops, example)
        )


def audit(entries: Iterable[Entry]) -> Audit:
    agents: defaultdict[str, _Agent] = defaultdict(_Agent)
    findings: list[Finding] = []
    for stretch in _stretches(entries):
        loops = list(_loops(stretch)) if len(stretch) > 3 else []
        findings += loops
        looped = {number for loop in loops for number in range(loop.first.number, loop.last.number + 1)}
        for shift in _split_at_notes(stretch, looped) if stretch[0].step.shift is None else [stretch]:
            agents[shift[0].agent].see(shift, looped)
    every = [shift for agent in agents.values() for shift in agent.shifts]
    wasted = sum(shift.looped for shift in every)
    for agent in agents.values():
        for stall in stalls(agent.verdicts):
            within = agent.shifts[stall.start : stall.stop]
            ongoing = stall.stop == len(agent.shifts)
            findings.append(replace(_stall(within, agent.verdicts[stall.start : stall.stop]), ongoing=ongoing))
            wasted += sum(shift.steps - shift.looped for shift in within)
    findings.sort(key=lambda finding: finding.first.number)
    return Audit(sum(shift.steps for shift in every), len(every), wasted, findings)


def _stretches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    shift: list[Entry] = []
    for entry in entries:
        if shift and _starts_new_shift(shift[-1].step, entry.step):
            yield shift
            shift = []
        shift.append(entry)
    if shift:
        yield shift


def _split_at_notes(stretch: list[Entry], looped: set[int]) -> Iterator[list[Entry]]:
    """Splits steps that have no shift names or pauses. An agent writes its notes once a shift, so that ends one."""
    start, noted = 0, set[str]()
    for end, entry in enumerate(stretch, 1):
        notes = notes_taken(entry.step)
        if entry.number not in looped and end - start >= (SHORTEST_ROUND if notes & noted else LONGEST_ROUND):
            yield stretch[start:end]
            start, noted = end, set()
        noted |= notes
    if start < len(stretch):
        yield stretch[start:]


def _starts_new_shift(before: Step, step: Step) -> bool:
    if step.shift is not None:
        return bool(step.shift != before.shift)
    if before.tool == "finish" or before.tool == step.tool == COMMIT:
        return True
    return bool(step.time and before.time and step.time - before.time >= BETWEEN_SHIFTS)


def _loops(shift: list[Entry]) -> Iterator[Finding]:
    """Each stretch that would have ended a shift, followed to where the repetition stops."""
    watch = LoopWatch()
    first, last, why = None, 0, ""
    for index, entry in enumerate(shift):
        said = watch.see(entry.step)
        if said == "end":
            first = max(index + 1 - watch.length, 0) if first is None else first
            last, why = index, watch.why
        if first is not None and (not watch.length or index == len(shift) - 1):
            yield Finding(
                "loop",
                _position(shift[first]),
                _position(shift[last]),
                why,
                last - first + 1,
                _cost(shift[first : last + 1]),
            )
            first = None


def _stall(shifts: list[_Shift], verdicts: list[Verdict]) -> Finding:
    said = list(dict.fromkeys(shift.example for shift in shifts if shift.example))
    examples = tuple(dict.fromkeys([said[0], said[len(said) // 2], said[-1]]))
    steps, cost = sum(shift.steps for shift in shifts), sum(shift.cost for shift in shifts)
    return Finding("stall", shifts[0].first, shifts[-1].last, explain(verdicts), steps, cost, len(shifts), examples)


def _position(entry: Entry) -> Position:
    return Position(entry.number, entry.step.time, entry.place)


def _cost(entries: list[Entry]) -> float:
    return sum([entry.cost for entry in entries])
