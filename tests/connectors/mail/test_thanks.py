import pytest

from solvent.connectors.mail import thanks
from solvent.gate import needs
from solvent.rehearsal.services.model_script import error
from tests.connectors.mail.office import ANN


@pytest.mark.parametrize(
    ("answer", "wakes"), [("thanks", False), ("more", True), ("unsure", True), (error(500, "Down."), True)]
)
def test_only_a_thank_you_that_the_reader_is_sure_of_needs_no_shift_or_answer(office, answer, wakes):
    lab, order = office.lab, office.paid(ANN)
    lab.model.reader = lambda name, _: answer if name == thanks.QUESTION.name else "person" * ("mail" in name) or "fine"
    office.write("list.csv", b"a,b")
    assert office.send(attachments=["list.csv"], order=order.id).state == "done"
    lab.wake()
    before = len(lab.events("agent.woken"))
    lab.clock.sleep(60)
    office.receive(office.post.reply(office.post.sent[-1], "Kiitos, juuri näin."))
    assert "Kiitos" in lab.cli("brief").stdout and len(lab.events("agent.woken")) == before + wakes
    lab.clock.sleep(2 * 86400)
    assert ("unanswered" in [need.kind for need in needs.current(lab.venture)]) == wakes
