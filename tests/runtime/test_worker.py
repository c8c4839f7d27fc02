import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_queue_runs_each_key_once_and_the_urgent_first(make_lab, request, database):
    lab = make_lab(database=request.getfixturevalue("postgres").url if database == "postgres" else None).launch()
    command = [sys.executable, "-m", "tests.runtime.queue_order", lab.root]
    ran = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert ran.split() == ["running", "urgent", "first", "second"]


def test_the_daemon_does_not_load_dbos():
    code = "import sys, solvent.runtime.daemon; print('dbos' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
