"""What `run` does once a second, on a virtual clock and with no worker but the test."""

from datetime import timedelta
from unittest.mock import Mock

import pytest

from solvent.gate import alerts
from solvent.runtime import scheduler
from solvent.runtime.daemon import Daemon
from solvent.runtime.supervisor import Supervisor
from solvent.shift import work
from solvent.venture import shifts

OBSERVE_ONLY = "[stalls]\nobserve_only = true\n"


def tend(lab, supervisor, minutes, *, working=True):
    for _ in range(minutes // 5):
        lab.clock.advance(timedelta(minutes=5))
        supervisor.tend()
        for shift in scheduler.wanting_a_worker(lab.venture) if working else ():
            work.work(lab.venture, shift.agent, shift.id)


def notices(lab):
    return [notice.key for notice in alerts.notices(lab.venture)]


@pytest.mark.parametrize("schedule", ["0 * * * *", "every 1h", "self"])
def test_work_goes_on_after_a_clock_that_ran_a_year_ahead_is_put_right(make_lab, schedule):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "{schedule}"')
    lab.clock.advance(timedelta(days=365))
    supervisor = Supervisor(lab.launch().venture, Mock())
    tend(lab, supervisor, 70)
    assert lab.model.count == 1
    lab.clock.advance(timedelta(days=-365))
    tend(lab, supervisor, 70)
    assert lab.model.count == 2 and sum("clock was set back" in text for text in lab.alerts()) == 1


def test_a_shift_that_nobody_works_is_reported_but_not_after_a_stop(make_lab):
    lab = make_lab('[agents.operator]\nschedule = "events"').launch()
    supervisor = Supervisor(lab.venture, Mock())
    lab.cli("tell", "Go.")
    supervisor.tend()
    lab.cli("stop")
    tend(lab, supervisor, 120, working=False)
    lab.cli("resume")
    tend(lab, supervisor, 10, working=False)
    assert notices(lab) == []
    tend(lab, supervisor, 60, working=False)
    assert "has not moved" in lab.alerts()[-1]
    tend(lab, supervisor, 10)
    assert notices(lab) == [] and lab.model.count == 1


def test_a_worker_that_hangs_before_it_takes_a_shift_is_ended(make_lab, monkeypatch):
    lab = make_lab('[agents.operator]\nschedule = "events"').launch()
    hung = Mock(**{"poll.return_value": None})
    monkeypatch.setattr("solvent.runtime.daemon.subprocess", Mock(**{"Popen.return_value": hung}))
    monkeypatch.setattr("solvent.runtime.daemon.ThreadPoolExecutor", Mock())
    monkeypatch.setattr("solvent.runtime.daemon.TICK_S", 0)
    monkeypatch.setattr("solvent.runtime.daemon.WATCH_EVERY_S", 0)
    daemon, killed = Daemon([lab.venture]), []

    def five_minutes_pass():
        lab.clock.advance(timedelta(minutes=5))
        killed.append(hung.kill.called)
        if len(killed) == 12:
            daemon.finished.set()

    lab.cli("tell", "Go.")
    monkeypatch.setattr("solvent.runtime.daemon.gc", Mock())
    daemon.run(five_minutes_pass)
    assert not killed[6] and killed[-1] and shifts.all_open(lab.venture)


def test_notices_about_an_agent_or_a_chore_go_when_it_does(make_lab):
    lab = make_lab("[agents.writer]").launch()
    for key in ("shift:writer", "shift:gone", "stall:gone", "chore:rent", "chore:gone", "hook:gone.take"):
        alerts.notice(lab.venture, key, "Something is wrong.")
    lab.launch()
    assert notices(lab) == ["shift:writer", "chore:rent"]
