"""The installed command, in processes of its own."""

import json
import os
import signal
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

import httpx2
import pytest

from solvent.owner import verify
from solvent.runtime import worker
from solvent.venture import shifts
from tests.lab import eventually, finish, shell


@pytest.fixture
def lab(make_lab):
    return make_lab(real_time=True)


def running(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if marker.encode() in path.read_bytes() else []
    return found


def start_run(lab):
    process = lab.spawn("run", "--port", 0, "--json")
    return process, json.loads(process.stdout.readline())["url"]


def steps_with_a_long_second(lab):
    lab.play(shell("echo 1 >> effects"), shell("echo 2 >> effects; sleep 600"), shell("echo 3 >> effects"), finish())
    effects = lab.root / "workspace/effects"
    return lambda: effects.read_text().split() if effects.exists() else []


def test_run_launches_works_resumes_after_kill_9_and_then_keeps_to_the_schedule(lab):
    effects = steps_with_a_long_second(lab)
    process, url = start_run(lab)
    eventually(lambda: "2" in effects())
    with httpx2.Client(base_url=url, trust_env=False) as client:
        assert client.get("/api/status").status_code == 401
        token = lab.json("token")["token"]
        assert client.get("/api/status", headers={"Authorization": f"Bearer {token}"}).json()["state"] == "working"
    assert "already up" in lab.spawn("run", "--port", 0).communicate()[1]
    process.kill()
    eventually(lambda: lab.json("status")["state"] == "idle")
    assert "interrupted" in lab.json("status")["reason"]

    process, _ = start_run(lab)
    (shift,) = eventually(lambda: shifts.ended(lab.venture, "operator", 5))
    assert (shift.outcome, shift.steps, effects()) == ("finished", 4, ["1", "2", "3"])
    assert "Outcome unknown" in lab.model.seen[2].last and lab.model.count == 4
    eventually(lambda: not running(f"solvent.runtime.worker\0{lab.root}"))
    process.terminate()
    assert process.wait() == 0 and not shifts.all_open(lab.venture) and verify.faults(lab.venture) == []


def test_a_worker_held_up_by_a_busy_machine_does_not_take_itself_for_idle(lab):
    lab.play(shell("touch ready; until [ -e go ]; do sleep 0.1; done"), shell("true"), finish())
    start_run(lab)
    eventually((lab.root / "workspace/ready").exists)
    (listed,) = running(f"solvent.runtime.worker\0{lab.root}")
    os.kill(int(listed.parent.name), signal.SIGSTOP)
    time.sleep(worker.IDLE_S + 0.5)
    os.kill(int(listed.parent.name), signal.SIGCONT)
    time.sleep(3)  # long enough for a worker that is leaving to take its sandbox down
    (lab.root / "workspace/go").touch()
    (shift,) = eventually(lambda: shifts.ended(lab.venture, "operator", 5))
    assert (shift.outcome, shift.steps, lab.events("shift.resumed")) == ("finished", 3, [])


def test_a_model_call_lost_to_kill_9_is_charged_its_hold(lab):
    release = threading.Event()
    lab.play(lambda seen: release.wait() and finish())
    process = lab.spawn("wake")
    eventually(lambda: lab.model.count)
    process.kill()
    process.wait()
    release.set()
    assert lab.wake(finish()).outcome == "finished"
    (lost,) = lab.events("model.failed")
    assert lost.data["estimated"] and lost.data["cost"] == lab.events("model.started")[0].data["held"]
    assert lab.json("status")["money"]["held"] == "0"


def test_stop_leaves_no_process_with_a_frozen_worker_and_a_locked_database(lab):
    marker = f"60{uuid4().int % 10**8}"
    lab.play(shell(f"trap '' TERM; setsid nohup sleep {marker} & touch ready; sleep {marker}"))
    process = lab.spawn("wake", "--json")
    eventually((lab.root / "workspace/ready").exists)
    assert running(marker)
    os.kill(process.pid, signal.SIGSTOP)
    with closing(sqlite3.connect(lab.venture.folder.database, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert lab.spawn("stop").wait() == 0
        assert not running(marker)
    os.kill(process.pid, signal.SIGCONT)
    assert json.loads(process.communicate()[0])["outcome"] == "stopped" and process.returncode == 1
    assert lab.wake().outcome == "stopped" and lab.model.count == 1
    lab.tick()
    assert lab.json("status")["state"] == "stopped" and lab.events("owner.stopped") and lab.model.count == 1
    lab.cli("resume")
    assert lab.wake(finish()).outcome == "finished"


def test_stop_abandons_a_model_call_and_runs_nothing_from_it(lab):
    release = threading.Event()

    def stop_meanwhile(seen):
        lab.stop()
        release.wait()
        return shell("touch made")

    assert lab.wake(stop_meanwhile).outcome == "stopped"
    release.set()
    assert not (lab.root / "workspace/made").exists() and lab.json("status")["money"]["held"] == "0"


def test_stop_works_and_shows_with_a_ruined_database_and_ruined_settings(lab):
    lab.launch().venture.close()
    lab.venture.folder.database.write_bytes(b"not a database" * 100)
    status = json.loads(lab.spawn("status", "--json").communicate()[0])
    assert (status["state"], status["money"]["available"], status["profit"]) == ("unknown", None, None)
    lab.venture.folder.settings.write_text("[[[")
    assert lab.spawn("stop").wait() == 0
    assert lab.json("status")["state"] == "stopped"


def test_an_error_has_a_cause_a_next_step_and_no_traceback(lab):
    lab.venture.folder.settings.write_text("[money]\nbudgte = 1")
    process = lab.spawn("wake", "--json")
    out, err = process.communicate()
    assert (process.returncode, out) == (1, "") and "Did you mean 'budget'?" in err and "Traceback" not in err


def test_without_bubblewrap_nothing_runs_and_the_fix_is_named(lab, tmp_path):
    process = lab.spawn("wake", env={"PATH": str(tmp_path)})
    assert "bubblewrap" in process.communicate()[1] and process.returncode == 1 and lab.model.count == 0


def test_a_database_held_by_another_process_is_not_called_damaged(lab, monkeypatch):
    monkeypatch.setattr("solvent.store.sqlite.PATIENCE_S", 0)
    with closing(sqlite3.connect(lab.launch().venture.folder.database, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert "Another process is holding" in lab.refused("tell", "Hello")
