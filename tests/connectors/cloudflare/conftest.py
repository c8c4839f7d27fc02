import pytest

from solvent.connectors.cloudflare import host


@pytest.fixture(autouse=True)
def no_waiting_for_the_edge(monkeypatch):
    monkeypatch.setattr(host, "LIVE_WAITS_S", ())
