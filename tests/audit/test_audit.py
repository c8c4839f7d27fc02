import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvent.audit.findings import Entry, audit
from solvent.audit.history import audit_path
from solvent.audit.report import as_json, as_text
from solvent.core.errors import SolventError
from solvent.evidence.steps import Step
from tests.evidence.stalls.histories import HEALTHY, STALLED, as_line, quiet, sh, topic

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def findings(path, warn=pytest.fail):
    return [(it["kind"], it["first"], it["last"]) for it in as_json(audit_path(path, warn))["findings"]]


def saved(tmp_path, text):
    path = tmp_path / "steps.jsonl"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def work_then_stall():
    """Six lines of work in two shifts, then eight of stall in four."""
    return [*map(HEALTHY["building"], range(2)), *map(STALLED["one inbox, reworded notes"], range(4))]


def test_a_loop_is_followed_from_its_first_line_to_its_last(tmp_path):
    steps = [sh("ls", "a"), *[sh("cat a", "no")] * 300, sh("cat b", "yes"), *[sh("pwd", "/"), sh("id", "0")] * 9]
    assert findings(saved(tmp_path, "".join(map(as_line, steps)))) == [("loop", 2, 301), ("loop", 303, 320)]


@pytest.mark.parametrize("apart_s", [None, 40])
def test_wakes_that_no_name_or_silence_parts_are_still_told_apart(tmp_path, apart_s):
    work = [step for n in range(20) for step in HEALTHY["building"](n)]
    steps = work + [step for n in range(30) for step in STALLED["a status page"](n)]
    start = datetime(2027, 3, 1, tzinfo=UTC)
    times = [apart_s and (start + timedelta(seconds=apart_s * n)).isoformat() for n in range(len(steps))]
    lines = [as_line(step, time=time) for step, time in zip(steps, times, strict=True)]
    ((kind, first, last),) = findings(saved(tmp_path, "".join(lines)))
    assert (kind, last) == ("stall", len(steps)) and len(work) < first < len(work) + 8


def test_only_the_tool_and_the_input_are_needed(tmp_path):
    assert findings(saved(tmp_path, '{"tool": "search", "input": "leads"}\n' * 6)) == [("loop", 1, 6)]


@pytest.mark.parametrize(
    "marks",
    [
        lambda n: {"shift": n},
        lambda n: {"shift": {"id": [n]}},
        lambda n: {"time": f"2027-01-02T{n:02}:00:00" + "Z" * (n % 2)},
    ],
)
def test_shifts_are_named_or_told_apart_by_time(tmp_path, marks):
    text = "".join(as_line(step, **marks(n)) for n, shift in enumerate(work_then_stall()) for step in shift)
    assert findings(saved(tmp_path, text)) == [("stall", 7, 14)]


def test_a_file_saved_on_windows_with_blank_lines_keeps_its_line_numbers(tmp_path):
    lines = [as_line(step, shift=n).strip() for n, shift in enumerate(work_then_stall()) for step in shift]
    text = "\ufeff" + "\r\n".join(["", *lines[:3], "  ", *lines[3:], ""])
    assert findings(saved(tmp_path, text)) == [("stall", 9, 16)]


def test_a_bad_line_is_named_and_skipped(tmp_path):
    good = as_line(sh("ls", "a")).encode()
    bad = [b'{"tool": \n', b"[1]\n", b'{"tool": "ls"}\n', b"\xff\xfe\n", b"[" * 9999 + b"\n"]
    deep = b'{"tool": "a", "input": ' + b"[" * 700 + b"]" * 700 + b"}\n"
    warnings = []
    assert findings(saved(tmp_path, good * 2 + b"".join(bad) + good * 2 + deep), warnings.append) == [("loop", 1, 9)]
    assert [warning.split(":")[0] for warning in warnings] == [f"steps.jsonl, line {n}" for n in range(3, 8)]


@pytest.mark.parametrize("name", ["missing.jsonl", "empty.jsonl", "folder", "wrong.sqlite"])
def test_what_is_no_history_is_an_error_and_never_a_clean_bill(tmp_path, name):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "wrong.sqlite").write_text("not a database")
    with pytest.raises(SolventError, match=name):
        audit_path(tmp_path / name, print)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_of_another_kind_gets_one_error_and_no_flood_of_warnings(tmp_path, encoding):
    path = saved(tmp_path, json.dumps([{"tool": "ls", "input": ""}] * 500, indent=1).encode(encoding))
    with pytest.raises(SolventError, match="line 1: skipped, as it is not JSON"):
        audit_path(path, pytest.fail)


def test_times_of_another_form_are_named_once_and_the_steps_still_read(tmp_path):
    warnings = []
    text = "".join(as_line(sh("ls", "a"), time=1_800_000_000 + n) for n in range(6))
    assert findings(saved(tmp_path, text), warnings.append) == [("loop", 1, 6)]
    assert len(warnings) == 1


def test_the_report_says_where_how_long_and_why(tmp_path):
    lines = (
        as_line(step, shift=n, time=f"2027-01-02T{n:02}:00:00Z")
        for n, shift in enumerate(work_then_stall())
        for step in shift
    )
    report = as_text(audit_path(saved(tmp_path, "".join(lines)), pytest.fail))
    assert report.startswith("1 stall in 14 steps (6 shifts): 8 steps (57%) went nowhere.\n")
    assert (
        "Stall, lines 7 to 14: 4 shifts over 3 h from 2027-01-02 02:00, and not over\n  It changed only its own notes"
        in report
    )


def test_a_history_cannot_steer_the_terminal(tmp_path):
    step = Step("write", {"path": "\x1b[2J\ud800notes.md", "content": "waiting"})
    report = as_text(audit_path(saved(tmp_path, "".join(as_line(step, shift=n) for n in range(5))), pytest.fail))
    assert "?[2J?notes.md" in report
    assert "\x1b" not in report


def git(repository, *arguments):
    identity = ["-c", "user.name=Agent", "-c", "user.email=agent@example.org"]
    subprocess.run(["git", "-C", repository, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    path = tmp_path / "agent"
    path.mkdir()
    git(path, "init")
    for n in range(13):
        name, message = ("nötes of état.log", quiet(n - 2)) if 2 <= n < 11 else (f"{topic(n)}.py", f"Add {topic(n)}")
        (path / name).write_text(str(n))
        git(path, "add", ".")
        git(path, "commit", "-m", message)
    return path


def test_a_repository_is_read_as_commits_wherever_it_is_checked_out(repository, tmp_path):
    git(repository, "worktree", "add", tmp_path / "linked")
    git(repository, "clone", "--bare", ".", tmp_path / "bare")
    for path in (repository, tmp_path / "linked", tmp_path / "bare"):
        assert findings(path) == [("stall", 3, 11)]
    assert "nötes of état.log (9 times)" in audit_path(repository, print).audit.findings[0].why


def test_a_shallow_clone_is_not_passed_off_as_the_whole_history(repository, tmp_path):
    git(repository, "clone", "--depth=2", repository.as_uri(), tmp_path / "shallow")
    warnings = []
    assert findings(tmp_path / "shallow", warnings.append) == []
    assert "git fetch --unshallow" in warnings[0]


def test_a_stall_that_work_has_followed_is_over(repository):
    assert "Stall, commits 3 to 11: 9 commits" in (report := as_text(audit_path(repository, pytest.fail)))
    assert "not over" not in report


def test_a_repository_cannot_make_the_audit_run_anything(repository, tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    (repository / ".git/info/attributes").write_text("* diff=own\n")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "gpg.program"):
        git(repository, "config", key, program)
    git(repository, "config", "log.showSignature", "true")
    # Git would refuse to start if it read these settings at all.
    with (repository / ".git/config").open("a") as settings_file:
        settings_file.write("[broken\n")
    assert findings(repository) == [("stall", 3, 11)]
    assert not (tmp_path / "ran").exists()


def test_a_repository_without_commits_says_so(tmp_path):
    git(tmp_path, "init")
    with pytest.raises(SolventError, match="does not have any commits"):
        audit_path(tmp_path, print)


def transcript(shifts, day=1):
    stamp = f"2027-01-{day:02}T09:00:00.000Z"
    messages = []
    for shift in shifts:
        messages.append({"role": "user", "content": "Heartbeat."})
        for n, step in enumerate(shift):
            call = {
                "type": "toolCall",
                "id": f"c{n}",
                "name": step.tool.replace("shell", "exec"),
                "arguments": step.input,
            }
            messages.append({"role": "assistant", "content": [call], "usage": {"cost": {"total": 0.25}}})
            messages.append(
                {"role": "toolResult", "toolCallId": f"c{n}", "content": [{"type": "text", "text": step.output}]}
            )
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "HEARTBEAT_OK"}]})
    events = [{"type": "message", "timestamp": stamp, "message": message} for message in messages]
    return [json.dumps(event) + "\n" for event in [{"type": "session", "id": "s", "timestamp": stamp}, *events]]


def test_an_openclaw_transcript_is_read_with_its_costs(tmp_path):
    path = saved(tmp_path, "".join(transcript(work_then_stall())))
    assert findings(path) == [("stall", 19, 39)]
    assert "about $2.00" in as_text(audit_path(path, pytest.fail))


def test_heartbeats_that_only_answer_are_a_stall(tmp_path):
    assert findings(saved(tmp_path, "".join(transcript([[]] * 5)))) == [("stall", 3, 11)]


def test_a_stall_is_followed_across_sessions_in_order_of_time_and_for_each_agent(tmp_path):
    for agent, shifts in (("idle", work_then_stall()), ("keen", map(HEALTHY["building"], range(6)))):
        (tmp_path / "agents" / agent / "sessions").mkdir(parents=True)
        for day, shift in enumerate(shifts, 1):
            (tmp_path / "agents" / agent / f"sessions/{9 - day}.jsonl").write_text("".join(transcript([shift], day)))
    assert findings(tmp_path) == [("stall", 7, 14)]
    assert "From 6.jsonl, line 3 to 3.jsonl, line 5." in as_text(audit_path(tmp_path, pytest.fail))


def test_the_openclaw_store_is_read_compressed_or_not(tmp_path):
    store = tmp_path / "agents/main/agent/openclaw-agent.sqlite"
    store.parent.mkdir(parents=True)
    rows = [
        ("s", seq, *((None, zstd.compress(line.encode())) if seq % 2 else (line, None)), len(line), 0)
        for seq, line in enumerate(transcript(work_then_stall()))
    ]
    with closing(sqlite3.connect(store)) as db, db:
        db.execute(
            "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, event_utf8_bytes, created_at)"
        )
        db.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, ?)", [*rows, ("s", 99, None, b"x", 9, 0)])
    for path in (store, tmp_path):
        warnings = []
        assert findings(path, warnings.append) == [("stall", 7, 14)]
        assert warnings == ["session s, line 99: skipped, as it is not JSON."]


KEYS = st.sampled_from(["command", "path", "content", "action", "args", "message"])
JSON = st.recursive(
    st.none() | st.floats() | st.text(), lambda it: st.lists(it) | st.dictionaries(KEYS, it), max_leaves=4
)
STEPS = st.builds(
    Step, st.sampled_from(["shell", "write", "act", "commit", "post"]), JSON, JSON, shift=st.integers(0, 2)
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(STEPS, max_size=4))
def test_any_steps_give_findings_that_lie_inside_the_history(steps):
    result = audit(Entry(number, step) for number, step in enumerate(steps * 6, 1))
    assert result.wasted <= result.steps == 6 * len(steps)
    assert all(1 <= it.first.number < it.last.number <= result.steps for it in result.findings)
