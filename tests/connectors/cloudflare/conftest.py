import pytest

from solvent.connectors.cloudflare import actions


@pytest.fixture(autouse=True)
def no_waiting_for_the_edge(monkeypatch):
    monkeypatch.setattr(actions, "LIVE_WAITS_S", ())
