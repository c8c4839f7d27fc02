"""What the owner sees of the reader: the command, the page, `doctor` and `erase`."""

from dataclasses import replace

from solvent.ops.doctor import reader as doctor
from solvent.ops.erase import erasure
from solvent.screening import reader
from tests.room.room import Room, words
from tests.screening.test_reader import MOOD, TRIED


def test_the_command_lists_and_overrules(lab):
    assert "Nothing has been read" in lab.launch().cli("readings").stdout
    reader.ask(lab.venture, MOOD, "Well \x1b[2J then.", about="ann@firm.example")
    listed = lab.cli("readings").stdout
    assert "mood: The reader was unsure." in listed and "ann@firm.example" in listed and "\x1b" not in listed
    assert "no reading 2" in lab.refused("readings", 2) and "no answer" in lab.refused("readings", 1, "sad")
    (shown,) = lab.json("readings", 1, "cross")
    assert (shown["answer"], shown["by_owner"]) == ("cross", True)


def test_the_page_appears_with_the_first_reading_and_only_the_owner_overrules(lab):
    room = Room(lab.launch())
    assert "Readings" not in room.page("/evidence")
    reading = reader.ask(lab.venture, MOOD, "<script>Hm</script>")
    assert "Readings" in room.page("/evidence") and "<script>Hm" not in room.page("/evidence/readings")
    assert "/readings/1" not in room.holding("viewer").get("/evidence/readings").text
    assert room.post(f"/readings/{reading.id}", answer="sad")[0] == 400
    assert room.post(f"/readings/{reading.id}", answer="glad")[0] == 200
    assert "answered by you" in words(room.page("/evidence/readings"))


def test_a_text_that_may_hold_a_key_is_not_kept(lab):
    lab.model.reader = lambda question, text: text.split()[0]
    for text in ("cross 481516", "unsure 481516", "nonsense 481516"):
        reader.ask(lab.launch().venture, replace(MOOD, secret=["cross"]), text)
    assert "481516" not in lab.cli("log", "--json").stdout + lab.cli("readings").stdout


def test_erase_removes_a_persons_text_and_no_other(lab):
    reader.ask(lab.launch().venture, MOOD, "My zqillness is back.", about="ann@firm.example")
    reader.ask(lab.venture, MOOD, "All is well.", about="bob@firm.example")
    erasure.erase(lab.venture, "ann@firm.example")
    assert [it["text"] for it in lab.json("readings")] == ["[erased]", "bob@firm.example\nAll is well."]
    assert lab.json("verify")["ok"]


def test_doctor_says_nothing_of_a_reader_that_nothing_needs(lab):
    assert list(doctor.checks(lab.venture, print)) == []
    assert not lab.model.requests


def test_doctor_announces_the_cost_remembers_a_weak_model_and_can_try_it_again(lab):
    lab.add(TRIED)
    lab.model.reader, announced = (lambda question, text: "glad"), []
    (check,) = doctor.checks(lab.venture, announced.append)
    assert (check.result, len(announced)) == ("warn", 1) and "outside the budget" in announced[0]
    assert "too weak" in reader.ask(lab.launch().venture, MOOD, "Hello").why_none
    assert lab.spent() == 0
    lab.model.reader = lambda question, text: "cross" if "Dreadful" in text else "glad"
    (check,) = doctor.checks(lab.venture, announced.append)
    assert (check.result, len(announced)) == ("pass", 1) and lab.spent() > 0
    assert reader.ask(lab.venture, MOOD, "Hello").answer == "glad"
