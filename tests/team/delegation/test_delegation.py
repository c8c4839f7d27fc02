from unittest.mock import patch

import pytest

from solvent.books import funds
from solvent.gate import features
from solvent.rehearsal.services.model import calls, cut_off, error, text
from solvent.shift import brief
from tests.lab import act, finish

ASK = act("delegate", model="big", task="Price this.")
ANSWER = text("Charge 42.")


@pytest.fixture
def two(lab):
    lab.edit(f'[models.big]\nname = "big"\nbase_url = "{lab.model.url}/v1"\nprice = {{ input = 10, output = 50 }}')
    return lab


def test_with_one_model_there_is_no_delegation(lab):
    assert "delegate" not in features.offered(lab.venture, "operator")


def test_the_answer_reaches_the_caller_who_pays_for_it(two):
    (two.venture.folder.workspace / "rivals.md").write_text("Rivals charge 50.")
    worked = two.wake(act("delegate", model="big", task="Price this.", files=["rivals.md"]), ANSWER, finish())
    first, delegated, last = two.model.seen
    assert "delegate(model: main|big, task, files?)" in first.system
    assert (delegated.model, delegated.tools, "Rivals charge 50." in delegated.brief) == ("big", (), True)
    assert "Charge 42." in last.last
    assert (worked.steps, worked.cost) == (2, funds.position(two.venture).spent)
    paid = two.venture.store.all("SELECT DISTINCT agent, model FROM totals WHERE model <> '' ORDER BY model")
    assert paid == [{"agent": "operator", "model": "big"}, {"agent": "operator", "model": "main"}]
    assert "Charge 42." not in brief.build(two.venture, "operator").text


def test_an_answer_that_the_shift_ended_without_reading_is_in_the_next_brief_once(two):
    two.wake(calls(ASK, ASK, finish()), ANSWER, text("Or 43."))
    two.wake(finish())
    assert "Charge 42." in two.model.seen[-1].brief
    assert "Or 43." in two.model.seen[-1].brief
    assert "Charge 42." not in brief.build(two.venture, "operator").text


def test_an_answer_that_was_paid_for_survives_a_crash(two):
    with patch("solvent.team.delegation.feature._receipt", side_effect=SystemExit), pytest.raises(SystemExit):
        two.wake(ASK, ANSWER)
    assert two.wake(finish()).outcome == "finished"
    assert "Charge 42." in two.model.seen[-1].last
    assert [seen.model for seen in two.model.seen] == ["scripted", "big", "scripted"]


def test_a_subtask_cannot_pass_the_callers_share(two):
    two.edit("[models.big]\nprice = { input = 1000, output = 5000 }\n[agents.operator]\nshare_percent = 1")
    assert two.wake(ASK, finish()).outcome == "finished"
    assert [seen.model for seen in two.model.seen] == ["scripted", "scripted"]
    assert "agent's share" in two.model.seen[-1].last


@pytest.mark.parametrize(
    ("reply", "told"),
    [(error(403, "No access."), "big did not answer"), (cut_off("Charge 4"), "cut off"), (text(" "), "empty")],
)
def test_a_subtask_that_went_wrong_says_so(two, reply, told):
    two.wake(ASK, reply, finish())
    assert told in two.model.seen[-1].last


def test_a_long_answer_is_kept_whole(two):
    long = "word " * 10_000 + "end"
    two.wake(ASK, text(long), finish())
    (kept,) = (two.venture.folder.workspace / "delegated").iterdir()
    assert kept.read_text() == long
    assert f"delegated/{kept.name}" in two.model.seen[-1].last


def test_mistakes_are_refused_before_anything_is_paid(two):
    (two.venture.folder.workspace / "huge.txt").write_text("x" * 700_000)
    assert "Did you mean 'big'?" in two.act("delegate", model="bigg", task="Go.").text
    assert "the limit is 600,000" in two.act("delegate", model="big", task="Go.", files=["huge.txt"]).text
    assert two.model.count == 0
