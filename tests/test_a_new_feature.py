"""A feature is one folder and one line of the wiring. `tests/guest_book/` is such a folder."""

import sys

import pytest

from solvent.core.errors import SolventError
from solvent.core.features import Listing
from solvent.runtime import wiring
from tests.lab import act, finish
from tests.room.room import Room

PACKAGE = "tests.guest_book"


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setattr(wiring, "FEATURES", [*wiring.FEATURES, Listing(PACKAGE, "guest_book", "Guest book")])


def test_it_adds_settings_a_table_an_event_an_action_a_section_and_a_page(make_lab):
    lab = make_lab('[guest_book]\nheading = "Who came by"')
    lab.wake(act("guest.sign", name="<b>Firm Ltd</b>"), finish())
    assert "Guest 1 signed the book: <b>Firm Ltd</b>" in lab.cli("log").stdout
    assert "1 guest so far" in lab.cli("brief").stdout
    room = Room(lab)
    page = room.page("/guests")
    assert "Who came by" in page and "&lt;b&gt;Firm Ltd" in page and "/guests" in room.page("/")
    with pytest.raises(SolventError, match="Did you mean 'heading'"):
        lab.edit('[guest_book]\nheadng = ""')


def test_switched_off_it_loads_nothing_and_its_data_is_still_read_erased_and_backed_up(make_lab, monkeypatch, tmp_path):
    lab = make_lab("[guest_book]")
    for name in ("ann@firm.example", "Works Ltd"):
        lab.act("guest.sign", name=name)
    del lab.tables["guest_book"]
    lab.edit("")
    with monkeypatch.context() as unloaded:
        for module in [name for name in sys.modules if name.startswith(PACKAGE)]:
            unloaded.delitem(sys.modules, module)
        assert lab.wake(finish()).outcome == "finished" and lab.json("status")["state"] == "idle"
        assert lab.act("guest.sign", name="Late Ltd").state == "refused"
        assert [name for name in sys.modules if name.startswith(PACKAGE)] == []
    assert "Guest 2 signed the book: Works Ltd" in lab.cli("log").stdout

    monkeypatch.setenv("SOLVENT_PASSPHRASE", "a phrase for this test")
    lab.cli("erase", "ann@firm.example")
    lab.cli("backup", tmp_path / "book.age")
    lab.cli("restore", tmp_path / "book.age", tmp_path / "back")
    with wiring.open_venture(tmp_path / "back") as back:
        first, second = back.store.column(str, "SELECT name FROM guests ORDER BY id")
    assert "ann@" not in first and second == "Works Ltd"
