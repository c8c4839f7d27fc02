import os

import pytest

from solvent.rehearsal.services.cloudflare import CloudflareService
from solvent.rehearsal.services.model import text
from solvent.team.board import changes
from tests.connectors.steps import write
from tests.lab import act, finish

NAMED = "site/caf\\xe9.txt, site/venv"


@pytest.fixture
def lab(make_lab):
    with CloudflareService() as cloud:
        lab = make_lab(cloud.settings(), secrets=cloud.secrets)
        write(lab, "site", {"index.html": "<h1>Chaser</h1>", "venv/a.txt": "a", os.fsdecode(b"caf\xe9.txt"): "b"})
        yield lab


def test_publishing_names_what_it_leaves_out(lab):
    assert NAMED in lab.act("site.deploy", name="shop", path="site").text
    assert NAMED in lab.json("requests")[0]["card"]


def test_submitting_names_what_it_leaves_out(lab):
    lab.edit("[review]\nenabled = true")
    task = changes.add(lab.launch().venture, "A site", "operator", by="owner")
    lab.wake(act("task.submit", id=task.id, summary="Made.", files=["site"]), finish())
    assert lab.model.seen[-1].last.count(NAMED) == 1
    assert NAMED in lab.json("requests")[0]["card"]


@pytest.mark.parametrize("files", [["site"], ["site", "site/venv"]])
def test_delegating_names_what_it_leaves_out(lab, files):
    lab.edit(f'[models.big]\nname = "big"\nbase_url = "{lab.model.url}/v1"\nprice = {{ input = 10, output = 50 }}')
    lab.wake(act("delegate", model="big", task="Read this.", files=files), text("Read."), finish())
    told = lab.model.seen[-1].last
    assert "site/caf\\xe9.txt" in told and ("site/venv" in told) == (len(files) == 1)
