"""What holds for every coding agent. `test_real_programs.py` runs this file with each of the real ones."""

import os
import threading
import time
from pathlib import Path

import pytest

from solvent.evidence.record import steps_of
from solvent.gate import news, requests
from solvent.models.usage import Usage
from solvent.ops.doctor import harness
from solvent.owner import transcripts
from solvent.rehearsal.services.model import text
from tests.lab import MODEL_KEY, eventually
from tests.shift.harness.moves import finish, five_subagents, is_subagent, mail, run

ONE_DOLLAR = """
money = { budget = 1, daily_limit = 1, reserve_percent = 0, customer_percent = 0 }
models.main.max_output_tokens = 20000
"""
ASK = """curl -s -w 'status %{http_code}' $ANTHROPIC_BASE_URL/v1/models; echo " at $ANTHROPIC_BASE_URL" """


def billed(lab):
    return lab.model.billed.prompt * 3 + lab.model.billed.output * 15


def is_running(marker):
    def command(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    return any(marker in command(process) for process in Path("/proc").glob("[0-9]*"))


def test_it_edits_a_file_asks_for_a_mail_and_finishes(harnessed):
    lab = harnessed()
    page = lab.venture.folder.workspace / "page.txt"
    page.write_text("draft\n")

    def edit(seen):
        with lab.venture.store.write():
            news.post(lab.venture, "operator", "Ann has a new address.")
        return run(f"sed -i s/draft/final/ page.txt; env; {ASK}")(seen)

    worked = lab.wake(edit, mail, finish)
    assert (worked.outcome, worked.steps, worked.handover.next_action) == ("finished", 3, "Wait for Ann."), worked
    assert page.read_text() == "final\n"
    assert [request.action for request in requests.in_state(lab.venture, "pending")] == ["mail.send"]
    assert lab.post.sent == []
    first, second, third = lab.model.seen
    assert "Sell something useful." in first.system
    assert "status 200 at http://localhost:3129" in second.last
    assert MODEL_KEY not in second.last
    assert "Ann has a new address." in second.last
    assert third.turns[: len(second.turns)] == second.turns
    shown = [part for step in transcripts.transcript(lab.venture, worked.shift).steps for part in step.parts]
    edited, asked = (part for part in shown if part.event.kind == "tool.started")
    assert "sed -i" in edited.text
    assert "status 200" in edited.output
    assert "mail.send" in asked.text
    assert worked.cost == lab.spent() == billed(lab)


def test_killed_it_resumes_without_repeating_an_action(harnessed):
    lab, killed = harnessed('policy."mail.send" = "allow"', real_time=True), threading.Event()
    lab.play(mail, lambda seen: killed.wait(60) and finish(seen))
    process = lab.spawn("wake")
    eventually(lambda: lab.model.count == 2 or process.poll() is not None)
    process.kill(), process.wait(), killed.set()
    assert len(lab.post.sent) == 1
    worked = lab.wake(mail, finish)  # a model that ignores what it is told
    assert (worked.outcome, worked.shift, len(lab.post.sent)) == ("finished", 1, 1)
    assert "Already done; do not repeat:\n- mail.send" in "".join(turn.text for turn in lab.model.seen[2].turns)
    assert "Not run again" in lab.model.seen[3].last
    assert billed(lab) <= lab.spent()
    assert lab.cli("verify").exit_code == 0


def test_a_stop_ends_it_and_all_that_it_started(harnessed):
    lab, marker, took = harnessed(), f"600.{os.getpid()}", []

    def stop():
        eventually(lambda: is_running(f"sleep\0{marker}".encode()))
        began = time.monotonic()
        lab.stop()
        took.append((time.monotonic() - began, is_running(marker.encode())))

    stopper = threading.Thread(target=stop)
    stopper.start()
    worked = lab.wake(run(f"setsid sleep {marker} & sleep {marker}"), mail)
    stopper.join()
    [(seconds, survived)] = took
    assert (worked.outcome, survived, lab.model.count) == ("stopped", False, 1)
    if "REAL_HARNESS" in os.environ:
        print(f"Stopped in {seconds:.2f} s")
        assert seconds < 1


@pytest.mark.parametrize("subagents", [False, True])
def test_a_dollar_is_never_passed(harnessed, subagents):
    lab = harnessed(ONE_DOLLAR)

    def script(seen):
        move = five_subagents if subagents and seen.number == 1 else run(f"touch {seen.number}.txt")
        return move(seen).but(usage=Usage(10, 0, 0, min(19_998, seen.max_output_tokens)))

    lab.model.script = script
    worked = lab.wake()
    print(f"Billed {billed(lab) / 1e6:.2f} in {lab.model.count} calls")
    assert worked.outcome in ("out_of_money", "limit"), worked
    assert 600_000 <= billed(lab) == lab.spent() <= 1_000_000
    assert any(map(is_subagent, lab.model.seen)) == subagents


def test_subagents_work_at_once_and_none_can_end_the_shift(harnessed):
    lab, together, begun, refused = harnessed("models.main.concurrency = 8"), threading.Event(), [], []

    def script(seen):
        if not is_subagent(seen):
            done = together.is_set() and len(refused) == len(begun)
            waiting = run(f"sleep 1; touch {seen.number}; ls")
            return (five_subagents if seen.number == 1 else finish if done else waiting)(seen)
        if seen.step:
            refused.append(seen.last)
            return text("Done.")
        begun.append(seen)
        if len(begun) == 3:  # Codex does not run all five at once
            together.set()
        assert together.wait(15)
        return finish(seen)

    lab.model.script = script
    assert lab.wake().outcome == "finished"
    print(f"{len(begun)} subagents")
    assert {"cannot end the shift" in said for said in refused} == {True}


def test_the_loop_guard_nudges_and_then_ends_the_shift(harnessed):
    lab = harnessed()
    lab.model.script = run("echo same")
    worked = lab.wake()
    assert worked.outcome == "looping", worked
    assert any("You are repeating yourself" in seen.last for seen in lab.model.seen)
    assert worked.steps == len(steps_of(lab.venture, worked.shift)) < 9
    assert "echo same" in worked.handover.summary


def test_doctor_proves_it_with_one_call(harnessed):
    lab, announced = harnessed(), []
    lab.model.script = lambda _: text("ready")
    [check] = harness.checks(lab.venture, "operator", announced.append)
    assert (check.result, lab.model.count, len(announced)) == ("pass", 1, 1)
    assert "MB of memory" in check.detail
