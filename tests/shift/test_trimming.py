"""Long shifts: old output is cut when that pays."""

import json
import random
import re
from decimal import Decimal
from itertools import pairwise

import pytest

from solvent.models.prices import Rates
from solvent.models.turns import Reply, Said, Stub, ToolCall, ToolResult
from solvent.rehearsal.services.model import call
from solvent.shift import trimming
from solvent.shift.transcript import Transcript
from solvent.venture import shifts
from tests.lab import finish, shell

PRICE = "{ input = 3, cache_read = 0.3, cache_write = 3.75, output = 15 }"
CACHED = Rates(Decimal(3), Decimal("0.3"), Decimal("3.75"), Decimal(15))


def pages(count):
    return [shell(f"seq {page}0000 {page}1300") for page in range(1, count + 1)]


def results(seen):
    return [turn.text for turn in seen.turns if turn.role == "tool"]


@pytest.mark.parametrize(
    ("api", "dialect"),
    [("openai-chat", "deepseek"), ("openai-responses", None), ("anthropic", "claude"), ("anthropic", None)],
)
def test_old_output_is_cut_now_and_then_and_can_be_read_again(make_lab, api, dialect):
    settings = f'[money]\ndaily_limit = 20\n[models.main]\napi = "{api}"\nprice = {PRICE}'
    lab = make_lab(settings, cache=True, reasoning=True, dialect=dialect)

    def reread(seen):
        return call("recall", query=re.search('"(.*)"', results(seen)[0])[1])

    worked = lab.wake(*pages(37), reread, finish())
    seen = lab.model.seen
    assert worked.outcome == "finished" and seen[-1].last == seen[1].last and not lab.alerts()
    cuts = [now for before, now in pairwise(seen) if now.turns[: len(before.turns)] != before.turns]
    assert len(cuts) == len(lab.events("shift.trimmed")) == 3
    for now in cuts:
        assert [len(text) > 7000 for text in results(now)[-6:]] == [False, True, True, True, True, True]
        assert now.brief == seen[0].brief and [it.calls for it in now.turns] == [
            it.calls for it in seen[-1].turns[: len(now.turns)]
        ]
        # Claude refuses thinking whose past has changed, and others refuse a history without theirs.
        assert {turn.reasoning is None for turn in now.turns if turn.role == "assistant"} == {dialect == "claude"}
    assert seen[-1].turns[-2].reasoning is not None
    assert json.dumps(cuts[-1].raw.get("messages")).count("cache_control") == (2 if api == "anthropic" else 0)
    rebuilt = Transcript(lab.venture, shifts.last_ended(lab.venture, "operator")).history
    assert [turn.text for turn in rebuilt if isinstance(turn, ToolResult)] == results(seen[-1])


def test_a_full_context_is_cut_before_the_conversation_is_given_up(make_lab):
    price = "{ input = 3, cache_read = 0, output = 15 }"
    lab = make_lab(f"[money]\ndaily_limit = 20\n[models.main]\ncontext_tokens = 30000\nprice = {price}")
    lab.wake(*pages(18), finish())
    assert lab.model.seen[-1].step == 18 and lab.events("shift.trimmed")


def test_only_this_shifts_output_can_be_asked_for(lab):
    lab.wake(shell("echo first shift"), finish())
    earlier = lab.events("tool.finished")[0].seq
    lab.wake(call("recall", query=f"output {earlier}"), finish())
    assert "first shift" not in lab.model.seen[-1].last


def bills(sizes, rates, *, cutting):
    """What each step costs, by the characters that the cache does and does not hold."""
    history, since, sent, found = [Said("x" * 5000)], 0, [], []
    for step, size in enumerate(sizes):
        if cutting and trimming.is_worth_it(history, since, rates, len(sizes) - step):
            since = trimming.boundary(history)
            history = trimming.cut(history, since, range(10**6))
            latest = [turn for turn in history if isinstance(turn, ToolResult)][-5:]
            assert not any(isinstance(turn, Stub) for turn in latest)
        now = [turn.text for turn in history]
        same = next((n for n, (then, it) in enumerate(zip(sent, now, strict=False)) if then != it), len(sent))
        found.append(sum(map(len, now[:same])) * rates.cache_read + sum(map(len, now[same:])) * rates.cache_write)
        sent = now
        history += [Reply("Next.", (ToolCall("id", "shell", "{}"),), False, ""), ToolResult("id", "shell", "x" * size)]
    return found


def test_a_late_step_costs_about_as_much_as_an_early_one():
    found = bills([8000] * 320, CACHED, cutting=True)
    assert sum(found[280:320]) < Decimal("1.15") * sum(found[40:80])  # the stubs and the calls themselves stay


@pytest.mark.parametrize("seed", range(20))
def test_cutting_never_costs_more_than_carrying(seed):
    chance = random.Random(seed)
    sizes = [chance.choice([20, 500, 4000, 16000]) for _ in range(chance.randint(1, 100))]
    rates = Rates(Decimal(10), Decimal(chance.choice([0, 1, 5, 10])), Decimal(chance.choice([10, 13])), Decimal(0))
    assert sum(bills(sizes, rates, cutting=True)) <= sum(bills(sizes, rates, cutting=False))
