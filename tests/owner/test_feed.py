from dataclasses import replace

import pytest

from solvent.owner import commands, event_search, feed
from tests.lab import act, finish


@pytest.fixture
def told(lab):
    commands.tell(lab.launch().venture, "Try bookkeepers.")
    return lab.events("owner.told")[0]


def test_a_kind_that_nothing_declares_reads_by_its_name_and_fields(lab, told):
    event = replace(told, kind="bell.rung_twice", actor="operator", data={"front_door": True, "times": [1, 2]})
    assert feed.describe(lab.venture, event) == "Bell rung twice (front door True, times 1, 2): Try bookkeepers."
    assert (feed.icon(lab.venture, event), feed.is_detail(lab.venture, event)) == ("action", False)


@pytest.mark.parametrize("kind", ["model.done", "tool.started", "request.opened", "claim.checked", "order.placed"])
@pytest.mark.parametrize("data", [{}, {"cost": "a lot"}])
def test_an_event_that_does_not_fit_its_declaration_still_reads(lab, told, kind, data):
    event = replace(told, kind=kind, data=data)
    assert feed.describe(lab.venture, event).endswith("Try bookkeepers.")
    assert feed.icon(lab.venture, event) == "owner"


def test_every_event_reads_once_its_body_is_erased(lab, told):
    lab.wake(act("owner.say", text="Hello."), finish())
    lab.venture.store.run("UPDATE bodies SET content = NULL")
    said = [feed.describe(lab.venture, event) for event in lab.venture.log.scan()]
    assert all(said) and {"Told operator: [erased]", "Handover: [erased] Next: [erased]"} <= set(said)


def test_a_receipt_that_repeats_its_actions_own_event_is_left_out_of_the_activity(make_lab):
    lab = make_lab("money.ceiling = 200")
    lab.launch().wake(act("request.funds", amount=5, purpose="More"), act("owner.say", text="Hello."), finish())
    commands.approve(lab.venture, 1, 5_000_000)
    shown = {event.kind for event in event_search.find(lab.venture, event_search.Filter(), after=1).events}
    assert len(lab.events("action.done")) == 2 and "action.done" not in shown
    assert {"request.opened", "alert.sent"} <= shown
