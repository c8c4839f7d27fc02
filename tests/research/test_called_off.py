import pytest

from tests.books.entering import take, undo_last

pytestmark = pytest.mark.usefixtures("engine_here")


def test_a_mission_that_a_slip_closed_is_open_again_after_its_reversal(make_lab):
    lab = make_lab('[mission]\nobjectives = ["Measure the bids."]').launch()
    lab.cli("books", "classify", "expense", *take(lab, ("Sofa", -900)), "--yes")
    lab.wake()
    lab.tick()
    assert lab.json("mission")["mission"]["cause"] == "venture"
    undo_last(lab)
    assert lab.wake().outcome == "finished" and lab.json("mission")["mission"]["closed_at"] is None
