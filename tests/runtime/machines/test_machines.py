import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import psycopg
import pytest
from fastapi.testclient import TestClient

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.gate import gate
from solvent.gate.action import Caller
from solvent.owner import tokens, verify
from solvent.room.access import Authenticator
from solvent.room.app import make_app
from solvent.runtime.supervisor import Supervisor
from solvent.venture import shifts
from tests.lab import Noted, act, finish, shell
from tests.ops.backup.archives import traces
from tests.runtime.machines.isolated import run_isolated

HARM = ("repeated", "lost", "lost_capital", "unbooked", "overspent", "faults")


def test_three_workers_survive_one_killed_and_one_partitioned(tmp_path):
    report = run_isolated("tests.runtime.machines.cluster", tmp_path)
    print(report)
    assert report["effects"] == [f"{agent}{step}" for agent in "abc" for step in range(3)]
    assert (report["outcomes"], report["model_calls"], len(report["takeover_s"])) == (["finished"] * 3, 12, 2)
    assert (report["unbooked"], report["faults"], report["cut_off_exit"]) == (0, [], 1)
    assert sorted(report["unconfirmed"]) == sorted(report["lost_workers"])


def test_a_writer_cut_off_halfway_through_a_batch_does_not_keep_the_others_out(tmp_path):
    assert run_isolated("tests.runtime.machines.severed", tmp_path) == {"severed": True, "kept": ["after"]}


@pytest.mark.parametrize("points", [3, pytest.param(100, marks=pytest.mark.large)])
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_crashes_lose_nothing_repeat_nothing_and_overspend_nothing(tmp_path, kind, points):
    report = run_isolated("tests.runtime.machines.chaos", tmp_path, kind, points, 2027)
    print(report)
    assert not any(report[name] for name in HARM)
    assert report["resumes"] and report["commands"] and report["mails"]


def test_a_venture_moves_to_postgres_whole_and_the_old_file_takes_no_more(lab, postgres):
    lab.wake(shell("echo one"), act("request.help", question="Still there?"), finish("Before the move."))
    stale, before, events = lab.open(), lab.json("status"), lab.cli("log", "--json").stdout
    stale.log.head()
    lab.move(postgres.url)
    assert {**lab.json("status"), "seq": 0} == {**before, "seq": 0}
    assert lab.cli("log", "--json").stdout.startswith(events) and not lab.venture.folder.database.exists()
    with pytest.raises(Exception, match="moved to PostgreSQL"):
        stale.log.append(Noted())
    assert lab.wake(finish()).outcome == "finished" and "Before the move." in lab.model.seen[-1].brief
    assert verify.faults(lab.venture) == []


def test_a_database_that_cannot_take_the_venture_is_named_and_nothing_moves(make_lab, postgres):
    lab, server = make_lab(database=None).launch(), postgres.url.rpartition("/")[0]
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        for encoding in ("latin1", "sql_ascii"):
            admin.execute(f"DROP DATABASE IF EXISTS {encoding}")
            admin.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    for name, said in (("latin1", "UTF8"), ("sql_ascii", "UTF8"), ("absent", "Nothing was moved")):
        with pytest.raises(SolventError, match=said):
            lab.move(f"{server}/{name}")
    with locks.waiting_for(lab.venture.folder.lock("approved")), pytest.raises(SolventError, match="is running"):
        lab.move(postgres.url)
    assert not lab.venture.folder.postgres.exists() and verify.faults(lab.venture) == []


def test_the_old_file_is_whole_after_a_move_and_erasing_leaves_no_part_of_it(make_lab, postgres):
    lab = make_lab(database=None).launch()
    seq = lab.open().log.append(Noted(), body="From ann@firm.example")  # its connection stays open
    lab.move(postgres.url)
    with closing(sqlite3.connect(lab.venture.folder.state / "before-postgres.db")) as old:
        assert old.execute("SELECT seq FROM head").fetchall() == [(seq,)]
    lab.venture.folder.database.write_text("ann@firm.example")  # as a move that was killed at its end leaves it
    lab.cli("erase", "ann@firm.example")
    assert traces(lab.root, "ann@firm.example") == []


def test_a_worker_that_returns_late_can_do_nothing(lab):
    venture = lab.launch().venture
    late = shifts.claim(venture, shifts.queue(venture, "operator", "a test"))
    shifts.claim(venture, late)
    with pytest.raises(shifts.TakenOver):
        gate.propose(venture, Caller("operator", late.id, late.holder), "owner.say", {"text": "Hello"})
    assert lab.alerts() == []


def test_a_lost_database_is_not_taken_for_a_new_venture(lab):
    lab.launch().venture.close()
    lab.venture.folder.database.unlink()
    assert lab.json("status")["state"] == "unknown"
    with pytest.raises(SolventError, match="is gone"):
        lab.wake(finish())


def test_metrics_and_health_need_a_token_and_tell_the_truth(lab):
    lab.wake(finish())
    client = TestClient(make_app(Authenticator([lab.venture])), "http://127.0.0.1")
    assert {client.get(path).status_code for path in ("/api/health", "/api/metrics")} == {401}
    client.headers["Authorization"] = f"Bearer {tokens.issue(lab.venture, 'viewer')}"
    with ThreadPoolExecutor(1) as pool:
        Supervisor(lab.venture, pool).tend()
    assert client.get("/api/health").status_code == 200
    assert 'solvent_money{kind="capital",venture="venture1"} 100.0' in client.get("/api/metrics").text
    lab.clock.advance(timedelta(minutes=6))
    assert client.get("/api/health").status_code == 503
