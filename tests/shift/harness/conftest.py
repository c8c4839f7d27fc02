import os
from pathlib import Path

import pytest

from solvent.rehearsal.services.mail import MailService
from solvent.sandbox.bubblewrap import interpreter
from tests.connectors.mail.office import SELLER


@pytest.fixture
def small_agent(tmp_path, monkeypatch):
    """Its executable, in a folder that is on the PATH."""
    path = tmp_path / "bin/claude"
    path.parent.mkdir()
    source = Path(__file__).with_name("small_agent.py").read_text()
    path.write_text(f"#!/usr/bin/env -S {' '.join(interpreter()[1:])}\n{source}")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")
    return path


@pytest.fixture
def harnessed(make_lab, request):
    """Makes a lab with a mailbox. `test_real_programs.py` names a program, an api and a model in REAL_HARNESS."""
    if "REAL_HARNESS" not in os.environ:
        request.getfixturevalue("small_agent")
    harness, api, model = os.environ.get("REAL_HARNESS", "claude-code anthropic scripted").split()

    def make(settings="", **options):
        chosen = f'agents.operator.harness = "{harness}"\nmodels.main = {{ api = "{api}", name = "{model}" }}'
        lab = make_lab(f"{chosen}\n{SELLER}", **options)
        lab.post = post = lab.stack.enter_context(MailService(lab.clock))
        lab.edit(f'[mail]\naddress = "{post.address}"\nsmtp = "{post.smtp_url}"\nimap = "{post.imap_url}"')
        lab.edit(settings)
        return lab

    return make
