"""Jobs that are really running: what ends them, what limits them and what they can reach."""

import threading
from contextlib import contextmanager

import pytest

from solvent.gate import lifecycle, news
from solvent.jobs import keeper, register
from solvent.rehearsal.services.model import text
from solvent.sandbox.bubblewrap import interpreter
from tests.connectors.web.conftest import Web
from tests.jobs.test_jobs import ONLY_WOKEN, told, whys
from tests.lab import act, eventually, finish, shell
from tests.ops.backup.archives import PASSPHRASE, backed_up, restored

PYTHON = " ".join(interpreter())


def standings(lab):
    return {int(job["id"]): job["standing"] for job in lab.json("jobs")["jobs"]}


@contextmanager
def running(lab):
    """A job that would take an hour. The block must end it."""
    began = lab.venture.folder.workspace / "began"
    began.unlink(missing_ok=True)
    lab.act("job.start", command="touch began; sleep 3000")
    thread = threading.Thread(target=keeper.tend, args=(lab.open(),), daemon=True)
    thread.start()
    eventually(began.exists)
    yield
    eventually(lambda: not thread.is_alive())


def test_a_running_job_bars_a_rollback_and_dies_on_cancel_stop_and_ending(make_lab):
    lab = make_lab(ONLY_WOKEN)
    lab.wake(shell("echo one > a"), finish())
    with running(lab):
        assert "Job 1 is running" in lab.refused("checkpoints", "rollback", 1)
        assert "Job 1 is running" in lab.refused("erase", "ann@firm.example")
        lab.cli("jobs", "--cancel", 1)
    assert lab.cli("checkpoints", "rollback", 1).exit_code == 0
    with running(lab):
        lab.stop()
    lab.cli("resume")
    keeper.tidy(lab.venture)
    with running(lab):
        lab.act("remind", at="2d", text="Sum up")
        lab.cli("approve", lab.act("venture.end", reason="Done.").id)
        keeper.tidy(lab.venture)
    assert standings(lab) == {
        1: "was cancelled by the owner",
        2: "was ended by the owner's stop",
        3: "was cancelled, since the venture ended",
    }
    assert lab.json("jobs")["reminders"] == []


def test_a_job_waits_in_a_pause_and_is_not_run_again_after_a_restore(make_lab, monkeypatch):
    monkeypatch.setenv("SOLVENT_PASSPHRASE", PASSPHRASE)
    lab = make_lab(ONLY_WOKEN)
    lab.act("job.start", command="echo x >> runs", every="1h")
    lab.act("remind", at="1h", text="Chase Ann")
    lifecycle.pause(lab.venture, "stalled", "It is stalled.")
    lab.pass_time(hours=2)
    assert (standings(lab), whys(lab)) == ({1: "waits while the venture is paused"}, [])
    twin = restored(lab, backed_up(lab))
    assert "ended by a restore" in standings(twin)[1]
    assert twin.json("jobs")["reminders"][0]["text"] == "Chase Ann"
    lab.cli("resume")
    lab.tick()
    assert (lab.root / "workspace/runs").read_text() == "x\n"
    assert "Chase Ann" in lab.model.seen[0].brief


def test_jobs_keep_to_their_limits(make_lab, monkeypatch):
    monkeypatch.setattr("solvent.jobs.runner.MINUTE", 1)
    lab = make_lab(f"{ONLY_WOKEN}[sandbox]\njobs = 1\njob_minutes = 1\njob_memory_mb = 64")
    lab.act("job.start", command="sleep 3000")
    assert "may have 1 job" in lab.act("job.start", command="true").text
    keeper.tend(lab.venture)
    lab.edit("[sandbox]\njob_minutes = 60")
    lab.act("job.start", command=f"{PYTHON} -c \"import time; a = b'x' * 150_000_000; time.sleep(3000)\"")
    keeper.tend(lab.venture)
    assert "time limit" in standings(lab)[1]
    assert "memory" in standings(lab)[2] + told(lab).partition("Job 2")[2].lower()


def test_a_job_reads_the_web_but_cannot_post_and_its_model_calls_are_booked(make_lab):
    web = Web(make_lab, ONLY_WOKEN)
    lab, web.site.pages["/prices"] = web.lab, "Nine dollars"
    lab.play(text("Cheap"))
    ask = '{"model": "scripted", "messages": [{"role": "user", "content": "Dear?"}]}'
    command = (
        f"curl -s {web.site.url}/prices; curl -s -o /dev/null -w ' post:%{{http_code}} ' -d a=b {web.site.url}/form; "
        f"curl -s $OPENAI_BASE_URL/chat/completions -H 'Content-Type: application/json' -d '{ask}'"
    )
    lab.act("job.start", command=command)
    keeper.tend(lab.venture)
    output = register.find(lab.venture, 1).output
    assert "Nine dollars post:403" in output and "Cheap" in output
    assert web.writes() == [] and lab.spent() > 0
    assert "Cost by job: 1 " in lab.cli("books").stdout


def test_a_reminder_is_shown_though_older_news_fills_the_brief(make_lab):
    lab = make_lab(ONLY_WOKEN)
    lab.act("remind", at="1h", text="Chase the quote")
    for number in range(5):
        news.post(lab.venture, "operator", f"Stranger {number} wrote. " * 60)
    lab.pass_time(hours=1)
    assert "Chase the quote" in lab.model.seen[0].brief.partition("# News")[2]


@pytest.mark.parametrize("schedule", ["every 1h", "self"])
def test_wait_names_the_time_of_waking_even_under_a_back_off(make_lab, schedule):
    lab = make_lab(f'[agents.operator]\nmodel = "main"\nschedule = "{schedule}"')
    lab.model.script = lambda seen: finish() if len(seen.turns) > 2 else act("wait", what="Luck", hours=0.5)
    lab.wake()
    lab.pass_time(hours=8)
    said = [lab.venture.log.body(event.body) for event in lab.events("tool.finished")]
    woke = [lab.venture.local(event.at) for event in lab.events("shift.started")][1:]
    assert len(woke) > 3
    assert [(at, text) for at, text in zip(woke, said, strict=False) if at not in text] == []
