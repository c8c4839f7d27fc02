"""Whether a call asked or learned anything new, once counters, comments and times are set aside."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from solvent.evidence.stalls.formats import format_of
from solvent.evidence.stalls.words import is_nothing, speaks_of_waiting
from solvent.evidence.steps import Step, text_of

_DIGITS = b"0123456789"
_NOT_DIGITS = bytes(byte for byte in range(256) if byte not in _DIGITS)
_VARIABLE = _DIGITS + b"abcdef .-"  # All that numbers, times, hexadecimal ids and their padding are made of.
_REMARKS = frozenset({"comment", "description", "reason", "thought", "explanation", "timeout", "timeout_s"})
_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|(?:^|(?<=[\s;]))#[^\n]*""")
_CAPTION = re.compile(r"""(?:^|(?<=[;&\n]))\s*echo\s+(?:"([^"$`]*)"|'([^']*)'|([\w .,:!-]+?))\s*(?:;|&&|\n|$)""")
_LOGGED = re.compile(r"""\b(?:echo|printf)\s+("[^"]*"|'[^']*'|[^;&|>\n]*)\s*(?:>>?|\|\s*tee -a)\s*([\w./~-]+)""")
_TRYING = re.compile(r"\b(?:check|poll|attempt|(?:re)?tr[yi]|ping|not (?:yet|ready))", re.I)
_SILENCE = re.compile(
    r"(?:[\W_]|no output|exit(?:ed)?(?: with)?(?:[ _]code| status)?\W{0,3}\d+|(?:in|after) [\d.]+ ?m?s)*+", re.I
)
_MADE = re.compile(r"(?:>|\s-o|\b(?:touch|mkdir|tee|(?:cp|mv)\s+\S+)\s)\s*(?:-\w+\s+)*(?!/dev/|/tmp/)([\w./-]+)")
_NUMBERED_FILE = re.compile(r"(?<!\S)(?!/tmp/)[\w./-]*\d[\w-]*\.[a-z]\w{1,4}(?!\S)")
_REQUEST_ID = re.compile(r"\breq_[\w-]{8,}|(?:[Rr]equest|[Tt]race|[Cc]orrelation).?[Ii][Dd]\W{1,4}[\w-]{8,}")
_PADDING = re.compile(r"  +")
_PAGER = re.compile(r"\bsed -n|\bhead\b|\btail\b|\bNR\b|\bOFFSET\b")
_INCIDENTAL = re.compile(
    rb"(?<![\w.])(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*)?|\d\d?:\d\d[\d:.,]*|1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b"
    rb"|[\d.]+(?:m[\d.]+)? ?(?:[mun]?s|secs?|seconds?|min|minutes?)\b|[0-9a-f]{8}-[0-9a-f-]{27}"
    rb"|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b)"
    rb"|(?i:(?:pid|time|elapsed|took|duration|latency|request.?id)\w{0,8}\W{1,3})[\d.]+"
)
SCORE = re.compile(
    rb"\d++ (?:tests? )?(?:failed|failing|passed|passing|errors?|failures?)\b(?! (?:attempt|tr))"
    rb"|(?:failures|errors)=\d+"
)
_NUMBER = re.compile(rb"\d{1,18}")
_OPENING = 2000
"""Bytes of an output that give its form. The rest is compared only when those match."""
_FEW = 4
"""More changes than this in one answer are data, not a counter and a clock."""
_LONGEST = 400
"""Bytes of a changed line that are examined, which bounds the cost of a call."""


@dataclass(frozen=True, slots=True)
class Comparison:
    new: bool
    exact: int
    """The same for calls with identical input and output."""
    likeness: int
    """The same for calls that repeat one another."""


@dataclass(frozen=True, slots=True)
class _Answer:
    asked: bytes
    output: bytes
    changes: frozenset[int] = frozenset()


class Novelty:
    """Remembers calls by hash, and the latest answer of each form, so a long history costs little."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._firsts: set[int] = set()
        self._answers: dict[int, _Answer] = {}
        self._just_wrote = False

    def see(self, step: Step) -> Comparison:
        asked, output = _without_remarks(step)
        heard = hash(output)
        exact = hash((step.tool, text_of(step.input), heard))
        call = hash((step.tool, asked, heard))
        form = hash(
            (step.tool, asked.translate(None, _DIGITS), output[:_OPENING].translate(None, _VARIABLE)[: _OPENING // 8])
        )
        if not self._is_first(call):
            return Comparison(False, exact, call if call in self._firsts else form)
        before = self._answers.pop(form, None)
        answer = _Answer(asked, output)
        fresh_output = self._is_first(heard)
        new = self._is_first(form) | self._changes_something_else(step, output) | _is_silent(step, output)
        if not new and fresh_output and before and not step.writes:
            changes = _number_changes(before, answer, paging=_is_paging(step))
            # A number that keeps its pace is a counter, unless it is the answer to a different question.
            steady = before.changes if asked == before.asked else frozenset()
            tried_out = (self._just_wrote or "sed -i" in step.command) and not step.command.startswith("cat ")
            new = changes is None or bool(changes if tried_out else changes - steady - {-1, 1})
            answer = _Answer(asked, output, changes or frozenset())
        self._just_wrote = step.writes or step.command.startswith("sed -i")
        self._answers[form] = answer
        if len(self._answers) > 64:
            del self._answers[next(iter(self._answers))]
        if new or (fresh_output and not before):
            self._firsts.add(call)
            return Comparison(True, exact, call)
        return Comparison(False, exact, form)

    def _is_first(self, key: int) -> bool:
        first = key not in self._seen
        self._seen.add(key)
        return first

    def _changes_something_else(self, step: Step, output: bytes) -> bool:
        """Numbered files and different parts of one file are different work, however alike the calls look."""
        if command := step.command:
            made = tuple(_MADE.findall(command, 0, _LONGEST))
            if not made and not is_nothing(output[:200].decode(errors="replace")):
                made = tuple(_NUMBERED_FILE.findall(uncommented(command[:_LONGEST])))
            return bool(made) and self._is_first(hash(made))
        if not step.writes:
            return False
        first = self._is_first(hash((step.path, step.argument("old", "old_string", "oldText"))))
        if replacement := step.argument("new", "new_string", "newText"):
            self._seen.add(hash((step.path, replacement)))
        return first


def uncommented(code: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", code).strip() if "#" in code and len(code) < 4000 else code


def _without_remarks(step: Step) -> tuple[bytes, bytes]:
    """The input and the output, without the agent's comments and echoed captions."""
    output = text_of(step.output)
    if len(output) < _LONGEST:
        output = _REQUEST_ID.sub("<id>", output)
    if command := step.command:
        asked = _PADDING.sub(" ", uncommented(command)) if "\n" not in command else uncommented(command)
        if len(asked) < _LONGEST and (">" in asked or "tee" in asked):
            asked = _LOGGED.sub(_without_logged_check, asked)
        if "echo" in asked and len(asked) < _LONGEST and (rest := _CAPTION.sub("", asked).strip(" ;&\n")):
            for caption in _CAPTION.findall(asked):
                output = output.replace("".join(caption), "<echo>", 1)
            asked = rest
    elif isinstance(step.input, dict):
        kept = {name: value for name, value in step.input.items() if name not in _REMARKS}
        if step.path.endswith((".py", ".sh")) and (content := step.argument("content")):
            kept["content"] = uncommented(content)
        asked = text_of(kept or step.input)
    else:
        asked = text_of(step.input)
    return asked.encode(errors="replace"), output.encode(errors="replace")


def _without_logged_check(logged: re.Match[str]) -> str:
    """Drops the text of a line that only logs one more check in a text file. Any other line may be data."""
    text, path = logged.groups()
    is_check = format_of(path) == "text" and (_TRYING.search(text) or speaks_of_waiting(text))
    return f"> {path}" if is_check else logged[0]


def _is_silent(step: Step, output: bytes) -> bool:
    """A command that prints nothing may well have done something, and an output that is missing shows nothing."""
    if step.output is None:
        return True
    if isinstance(step.output, dict) and step.command:
        return not any(isinstance(value, str) and value.strip() for value in step.output.values())
    return len(output) < 60 and (not output or bool(step.command and _is_only_a_status(output)))


def _is_only_a_status(output: bytes) -> bool:
    text = output.decode()
    return bool(_SILENCE.fullmatch(text)) and "[]" not in text and "{}" not in text


def _is_paging(step: Step) -> bool:
    command = step.command[:_LONGEST]
    return bool(_PAGER.search(command)) and "echo" not in command and "date" not in command


def _number_changes(before: _Answer, now: _Answer, *, paging: bool) -> frozenset[int] | None:
    """How far each number moved, other than times and echoes of the input. None if the change is plainly data."""
    moved_on = before.asked != now.asked
    if (moved_on and paging) or before.output.translate(None, _VARIABLE) != now.output.translate(None, _VARIABLE):
        return None
    pairs = zip(_lines(before.output), _lines(now.output), strict=False)
    changed = list(islice((pair for pair in pairs if pair[0] != pair[1]), 2 * _FEW))
    old, new = (b"\n".join([pair[side][:_LONGEST] for pair in changed]) for side in (0, 1))
    if moved_on and len({line.translate(None, _NOT_DIGITS) for _, line in changed}) > _FEW + 1:
        return None
    (old_form, old_numbers), (new_form, new_numbers) = _form_and_numbers(old), _form_and_numbers(new)
    if old_form != new_form:
        return None
    moves = {pair for pair in zip(old_numbers, new_numbers, strict=False) if pair[0] != pair[1]}
    if moves and moved_on:
        moves.difference_update(zip(_numbers(before.asked), _numbers(now.asked), strict=False))
    return None if len(moves) > _FEW else frozenset(after - prior for prior, after in moves)


@lru_cache(maxsize=2 * _FEW)  # Each answer is compared twice: with the one before, and with the one after.
def _form_and_numbers(lines: bytes) -> tuple[object, list[int]]:
    """The text without its numbers, which a repeated answer keeps, and the numbers, which may differ."""
    lines = _INCIDENTAL.sub(b"", lines)
    return (lines.translate(None, _DIGITS + b" .-"), SCORE.findall(lines)), _numbers(lines)


def _lines(output: bytes) -> list[bytes]:
    lines = output.split(b"\n")
    return lines if len(output) < len(lines) * _LONGEST // 2 else output.replace(b"\n", b",").split(b",")


def _numbers(text: bytes) -> list[int]:
    return list(map(int, _NUMBER.findall(text, 0, 2 * _FEW * _LONGEST)))
