import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from solvent.core.bell import Bells
from solvent.runtime import scheduler, worker
from tests.lab import finish


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_queue_runs_each_key_once_and_the_urgent_first(make_lab, request, database):
    lab = make_lab(database=request.getfixturevalue("postgres").url if database == "postgres" else None).launch()
    command = [sys.executable, "-m", "tests.runtime.queue_order", lab.root]
    ran = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert ran.split() == ["running", "urgent", "first", "second"]


def test_neither_the_daemon_nor_a_worker_starts_by_loading_dbos():
    code = "import sys, solvent.runtime.daemon, solvent.runtime.worker; print('dbos' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_owners_message_rings_the_daemon_of_that_venture_only(make_lab):
    lab, other = make_lab().launch(), make_lab().launch()
    with closing(Bells([lab.venture.folder, other.venture.folder], "daemon")) as bells:
        lab.cli("tell", "One.")
        lab.cli("tell", "Two.")
        assert (bells.wait(0), bells.wait(0)) == ({lab.venture.folder}, set())


def test_a_worker_stays_for_a_conversation_and_no_longer(make_lab, monkeypatch):
    lab = make_lab('[agents.operator]\nschedule = "events"').launch()
    lab.play(finish(), finish())
    rounds = []

    def a_minute_passes(*_):
        rounds.append(lab.model.count)
        lab.clock.advance(timedelta(minutes=1))
        if len(rounds) == 4:
            lab.cli("tell", "And then?")
        scheduler.tick(lab.venture)

    monkeypatch.setattr(worker, "IDLE_S", 0)
    monkeypatch.setattr(Bells, "wait", a_minute_passes)
    monkeypatch.setattr("solvent.runtime.working.open_venture", lambda _: lab.venture.another())
    worker.serve([lab.venture], until_idle=True)
    assert rounds == []
    lab.cli("tell", "Hello.")
    worker.serve([lab.venture], until_idle=True)
    assert rounds == [0, 1, 1, 1] + [2] * 10


def test_only_shifts_that_can_overlap_need_a_queue(make_lab):
    alone, team = make_lab().venture, make_lab("[agents.ann]\nlead = true\n[agents.bob]").venture
    assert [worker.needs_a_queue(ventures) for ventures in ([alone], [team], [alone, alone])] == [False, True, True]
