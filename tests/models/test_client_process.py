"""The daemon's model calls, which a child process makes."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from solvent.models import client_process
from solvent.models.process_kind import STAYS_SMALL
from solvent.rehearsal.services.model import error
from solvent.screening import reader
from tests.lab import eventually
from tests.screening.test_reader import MOOD

IN_A_DAEMON = """
import sys
from pathlib import Path
from solvent.runtime.daemon import Daemon
from solvent.runtime.wiring import open_venture
from solvent.screening.reader import Question, ask
venture = open_venture(Path(sys.argv[1]))
Daemon([venture], start_workers=False).open()
print(ask(venture, Question("mood", "", {"glad": "pleased"}), "Thanks").answer, "pydantic_ai" in sys.modules)
"""


def children():
    pids = [pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()]
    return [pid for pid in pids if b"client_process" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@pytest.fixture
def small(lab):
    STAYS_SMALL.set()
    yield lab.launch()
    STAYS_SMALL.clear()


def test_the_daemon_reads_without_loading_an_sdk(make_lab):
    lab = make_lab(real_time=True)
    lab.model.reader = lambda question, text: "glad"
    ran = subprocess.run([sys.executable, "-c", IN_A_DAEMON, lab.root], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == ("glad False\n", "")
    assert lab.spent() > 0


def test_one_child_gives_faults_and_answers_and_ends_when_idle(small, monkeypatch):
    small.model.reader = lambda question, text: error(401, "No such key.")
    assert "No such key" in reader.ask(small.venture, MOOD, "Hello").why_none
    assert (small.spent(), len(children())) == (0, 1)
    monkeypatch.setattr(client_process, "IDLE_S", 0)
    small.model.reader = lambda question, text: "glad"
    assert reader.ask(small.venture, MOOD, "Hello").answer == "glad"
    eventually(lambda: not children())


def test_a_stop_ends_the_call_and_the_child(small):
    released = threading.Event()
    small.model.reader = lambda question, text: small.stop() or (released.wait(60) and "glad")
    assert reader.ask(small.venture, MOOD, "Hello").id is None
    assert not children()
    released.set()
