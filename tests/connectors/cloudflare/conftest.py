import pytest

from solvent.connectors.cloudflare import actions
from solvent.owner import commands


@pytest.fixture(autouse=True)
def no_waiting_for_the_edge(monkeypatch):
    monkeypatch.setattr(actions, "LIVE_WAITS_S", ())


def write(lab, folder, files):
    for name, content in files.items():
        path = lab.venture.folder.workspace / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def approved(lab, action, /, **args):
    asked = lab.act(action, **args)
    assert asked.state == "waiting", asked.text
    return commands.approve(lab.venture, asked.id)
