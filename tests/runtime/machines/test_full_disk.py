import threading

from solvent.core import space
from solvent.runtime import daemon
from solvent.runtime.alarm import ALL_CLEAR
from solvent.store.database import StoreError
from tests.connectors.telegram.phone import TOKEN, Phone
from tests.lab import eventually
from tests.runtime.machines.isolated import run_isolated


def test_a_disk_that_fills_at_once_shows_everywhere_is_told_once_and_clears(tmp_path):
    assert run_isolated("tests.runtime.machines.full_disk", tmp_path) == {
        **{words: [1, 1] for words in ("The disk is full.", "no inodes left", "read-only")},
        "with run down": [2, 2],
        "clear": [4, 4],
        "verified": True,
    }


def test_a_nearly_full_disk_shows_before_anything_has_recorded_it(lab, monkeypatch):
    lab.launch()
    monkeypatch.setattr(space, "free", lambda _: space.LOW - 1)
    assert lab.json("status")["state"] == "paused" and "nearly full" in lab.cli("status").stdout
    lab.cli("stop")
    assert "nearly full" in lab.json("status")["notices"][0]


def test_a_database_that_stays_out_of_reach_is_told_once(make_lab, monkeypatch):
    def fail(*_, **__):
        raise StoreError("The database is out of reach.")

    def told():
        return [message["text"] for message in phone.telegram.messages]

    lab = make_lab('[agents.operator]\nschedule = "events"', secrets={"TELEGRAM_TOKEN": TOKEN}).launch()
    phone, up = Phone(lab).connect(), daemon.Daemon([lab.venture], start_workers=False)
    monkeypatch.setattr(daemon, "DATABASE_PATIENCE_S", 0)
    monkeypatch.setattr(daemon, "TICK_S", 0.01)
    thread = threading.Thread(target=up.run, args=(lambda: None,))
    try:
        with monkeypatch.context() as patch:
            patch.setattr(lab.venture.store.connection, "execute", fail)
            thread.start()
            eventually(told)
        eventually(lambda: ALL_CLEAR in told())
    finally:
        up.finished.set()
        thread.join()
        up.close()
    assert sum("out of reach" in text for text in told()) == 1
