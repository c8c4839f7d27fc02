import json
import random
import re
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvent.evidence.loops import LoopWatch
from solvent.evidence.steps import Step

WORDS = re.findall(
    r"\w+",
    "again retry once more please surely now finally check look verify confirm really still maybe",
)
PAGE = "".join(f"line {n} of a long report about nothing much\n" for n in range(380))


def sh(command, output="", seconds=0.01):
    return Step("shell", {"command": command}, output, seconds=seconds)


def write(path, content):
    return Step("write", {"path": path, "content": content}, f"Wrote {len(content)} bytes to {path}.")


def edit(old, new):
    return Step("edit", {"path": "app.py", "old": old, "new": new}, "Edited app.py.")


def word(n):
    return f"{WORDS[n % 15]} {WORDS[n // 15 % 15]}"


def noise(n, top=10_000):
    return random.Random(n).randrange(top)


def clock(n):
    return f"10:{n * 7 // 60:02}:{n * 7 % 60:02}"


def verdicts(steps):
    watch = LoopWatch()
    return [watch.see(step) for step in steps]


def ends_at(steps):
    said = verdicts(steps)
    assert "nudge" in said[: said.index("end")]
    return said.index("end") + 1


IDENTICAL = {
    "a listing": sh("ls", "a\nb"),
    "silence": sh("true"),
    "a long page": sh("cat report", PAGE),
    "a slow test": sh("pytest", "1 failed", seconds=20),
    "a wait of nothing": sh("sleep 0; cat status", "pending"),
    "a token wait on a busy machine": sh("sleep 0.01; cat status", "pending", seconds=1.5),
    "a wait that never ran": sh("false && sleep 30", "exit 1"),
    "a wait in a comment": Step("shell", {"command": "ls # sleep 30"}, "a"),
    "a write": write("notes.md", "waiting"),
    "a malformed call": Step("shell", '{"command": ', "That is not JSON."),
    "an action": Step("act", {"action": "web.fetch", "args": {"url": "https://a.example"}}, "404"),
    "no recorded output": Step("search", "leads"),
}

NEARLY = {
    "a request id": lambda n: sh(
        "curl a.example", f'{{"error": "forbidden", "id": "req_{WORDS[n % 15]}Q{noise(n)}xTzLk"}}'
    ),
    "more spaces": lambda n: sh(f"ls {' ' * n}-l", "a b"),
    "missing numbered files": lambda n: sh(f"cat f{n}.txt", f"cat: f{n}.txt: No such file or directory"),
    "numbered comment": lambda n: sh(f"cat status # attempt {n}", "pending"),
    "worded comment": lambda n: sh(f"cat status  # {word(n)}", "pending"),
    "comment above": lambda n: sh(f"# {word(n)}, it's time\ncat status", "pending"),
    "comment on silence": lambda n: sh(f"true # {n}"),
    "a silent tally": lambda n: sh(f'echo "check {n}" >> log'),
    "a tally in other words": lambda n: sh(f"echo still waiting, {word(n)} | tee -a /tmp/run.log > /dev/null"),
    "a tally after a silent test": lambda n: sh(f"test -f ready || echo 'attempt {n}' > STATUS.md", "exit 0"),
    "echoed counter": lambda n: sh(f"echo attempt {n}", f"attempt {n}\n"),
    "echoed big counter": lambda n: sh(f"echo {n * 100}", f"{n * 100}\n"),
    "caption": lambda n: sh(f'echo "{word(n)}"; cat status', f"{word(n)}\npending"),
    "caption on silence": lambda n: sh(f"echo try {n} && ls empty", f"try {n}\n"),
    "counter in a flag": lambda n: sh(f"./check --try {n}", "not ready"),
    "counter in the output": lambda n: sh("./check", f"try {n}: not ready, {100 - n} tries left"),
    "counter in fives": lambda n: sh("./check", f"not ready after {5 * n} polls"),
    "date": lambda n: sh("date", f"Sat Jan  2 {clock(n)} UTC 2027"),
    "epoch": lambda n: sh("date +%s%N", f"{1798873667000000000 + n * 10**7 + noise(n)}"),
    "iso time": lambda n: sh("./inbox", json.dumps({"at": f"2027-01-02T{clock(n)}.{noise(n)}Z", "mail": []})),
    "time in a long page": lambda n: sh("./report", f"{PAGE}made at {clock(n)}\n{PAGE[:99]}"),
    "time in one long line": lambda n: sh("./api", json.dumps({"rows": list(range(2000)), "at": clock(n)})),
    "time on every line": lambda n: sh("./status", "".join(f"{clock(n)} {name} is down\n" for name in WORDS)),
    "the same, with a counter": lambda n: sh(f"./status {n}", "".join(f"{clock(n)} {w} is down\n" for w in WORDS)),
    "test duration": lambda n: sh("pytest", f"1 failed, 3 passed in 0.{noise(n, 99)}s"),
    "request id": lambda n: sh("curl api", f"403 request {uuid.UUID(int=noise(n) ** 9)}"),
    "process id": lambda n: sh("./start", f"port busy (pid {noise(n)})"),
    "empty pages": lambda n: sh(f"curl api?page={n}", f'{{"page": {n}, "items": []}}'),
    "empty lists": lambda n: sh(f"curl api?page={n}", "[]"),
    "missing files": lambda n: sh(f"cat f{n}", f"cat: f{n}: No such file or directory"),
    "cache buster": lambda n: Step("act", {"action": "web.fetch", "args": {"url": f"https://a.example?t={n}"}}, "404"),
    "one note": lambda n: write("status.md", f"Check {n} at {clock(n)}: waiting."),
    "one counter, edited": lambda n: edit(f"tries = {n}", f"tries = {n + 1}"),
    "recall": lambda n: Step("recall", {"query": f"leads {n}"}, "Nothing found."),
    "timeout": lambda n: Step("shell", {"command": "ls", "timeout_s": n + 1}, "a"),
    "two in turn": lambda n: sh(f"{'ls' if n % 2 else 'pwd'} # {n}", "a" if n % 2 else "/w"),
    "script comment": lambda n: sh("python a.py", "Error") if n % 2 else write("a.py", f"go()  # {word(n)}"),
}

WORK = {
    "one numbered file after another": lambda n: sh(f"./convert img{n}.png", f"converted img{n}.png"),
    "edit and test in one command": lambda n: sh(f"sed -i 's/k=.*/k={n}/' a.py && ./check", f"{900 - n} wrong"),
    "pages of numbers": lambda n: sh(f"./page {n}", "\n".join(str(n * 50 + k) for k in range(50))),
    "short pages": lambda n: sh(f"seq {n * 3} {n * 3 + 2}", "\n".join(str(n * 3 + k) for k in range(3))),
    "one row at a time": lambda n: sh(f"sed -n {n}p data", f"row {n}"),
    "one value at a time": lambda n: sh(f"./price {n}", f"{noise(n)}"),
    "values in step": lambda n: sh(f"./price {n}", f"item {n} costs {n * 10}"),
    "a cursor kept elsewhere": lambda n: sh("./next", "\n".join(f"{n * 9 + k},{k}" for k in range(9))),
    "pages of json": lambda n: sh(f"curl api?page={n}", json.dumps([{"id": n * 500 + k} for k in range(500)])),
    "pages of times": lambda n: sh(f"./log {n}", "\n".join(f"{clock(n * 8 + k)} ping" for k in range(8))),
    "pages of hashes": lambda n: sh(f"./ids {n}", "\n".join(f"{noise(n * 9 + k) ** 5:x}" for k in range(9))),
    "touch": lambda n: sh(f"touch f{n}"),
    "touch, with a status": lambda n: sh(f"touch f{n}", "(no output)\n[exit 0]"),
    "touch, as a record": lambda n: sh(f"chmod +x f{n}", {"stdout": "", "exit_code": 0}),
    "appending": lambda n: sh(f"echo {n} >> rows"),
    "appending to its notes": lambda n: sh(f"echo 'line {n}' >> notes.txt"),
    "logging silent work": lambda n: sh(f"./resize {n} && echo 'checked {n}' >> log"),
    "appending checks to a script": lambda n: sh(f"echo 'check {n}' >> all.sh"),
    "making files aloud": lambda n: sh(f"./draw {n} > out{n}.png && echo done", "done"),
    "numbered files": lambda n: write(f"page{n}.html", "<p>Hello</p>"),
    "a growing draft": lambda n: write("draft.md", f"# {word(n)}"),
    "prices, one by one": lambda n: edit(f"item{n} = 5", f"item{n} = 6"),
    "edit and test": lambda n: sh("pytest", f"{60 - n // 2} failed in 1.2s") if n % 2 else edit(word(n), word(n + 1)),
    "tuning": lambda n: sh("./fit", f"loss 0.{noise(n)}") if n % 2 else edit(f"rate = {n}", f"rate = {n + 2}"),
    "tuning to green": lambda n: sh("pytest", f"{60 - n // 2} failed") if n % 2 else write("a.py", f"x = {n}"),
    "hard debugging": lambda n: sh("pytest", "1 failed") if n % 2 else edit(word(n), word(n + 1)),
    "searches that find nothing": lambda n: sh(f"grep -r '{word(n)}' .", "no match"),
    "hash signs as data": lambda n: sh(f"grep ' #{word(n)}' tags", "no match"),
    "polling": lambda n: sh("sleep 2; cat status", "pending", seconds=2.01),
    "polling, untimed": lambda n: Step("shell", "sleep 30 && curl status", "pending"),
    "polling in two calls": lambda n: sh("cat status", "pending") if n % 2 else sh("sleep 5", seconds=5),
    "polling in python": lambda n: sh("python -c 'import time; time.sleep(3)'; ls", "a", seconds=3),
    "a blocking wait": lambda n: sh("kubectl wait job/a", "timed out", seconds=30),
    "reading everything twice": lambda n: sh(f"cat ch{n % 40}.md", f"{n % 40} {word(n % 40)}"),
    "git status between edits": lambda n: sh("git status", "M a") if n % 3 else write("a", word(n)),
}


@pytest.mark.parametrize("name", IDENTICAL)
def test_identical_calls_end_at_the_fourth(name):
    assert verdicts([IDENTICAL[name]] * 4) == ["fine", "fine", "nudge", "end"]


@pytest.mark.parametrize("size", range(2, 7))
def test_a_cycle_ends_within_four_rounds(size):
    assert 2 * size < ends_at(sh(f"cat {word(n % size)}", word(n % size)) for n in range(60)) <= 4 * size
    assert ends_at(sh(f"touch f{n % size}") for n in range(60)) <= 4 * size
    assert ends_at(sh(f"./{word(n % size)} # {n}", f"{clock(n)} no") for n in range(60)) <= max(12, 4 * size)


@pytest.mark.parametrize("name", NEARLY)
def test_calls_that_bring_nothing_new_end_within_twelve(name):
    assert ends_at(map(NEARLY[name], range(1, 60))) <= 12


@pytest.mark.parametrize("name", WORK)
def test_real_work_is_never_nudged(name):
    assert set(verdicts(map(WORK[name], range(1, 80)))) == {"fine"}


@pytest.mark.parametrize("name", WORK)
def test_a_loop_after_real_work_ends_as_soon(name):
    assert ends_at([*map(WORK[name], range(1, 80)), *[sh("ls", "a")] * 9]) <= 79 + 4


def test_an_agent_that_heeds_the_nudge_is_nudged_again_before_any_end():
    steps = [*[sh("ls", "a")] * 3, sh("cat a", "text"), *[sh("pwd", "/w")] * 3]
    assert verdicts(steps) == ["fine", "fine", "nudge", "fine", "fine", "fine", "nudge"]


def test_the_reason_names_the_call():
    watch = LoopWatch()
    for _ in range(4):
        watch.see(sh("cat inbox", "empty"))
    assert watch.why == "The same call ran 4 times with the same result: cat inbox"


JSON = st.recursive(
    st.none() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["command", "path", "old", "content"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["shell", "write", "edit", "act"]), JSON, JSON)
def test_any_call_repeated_is_ended(tool, arguments, output):
    assert ends_at([Step(tool, arguments, output)] * 5) == 4
