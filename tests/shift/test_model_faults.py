"""What real providers and servers do to a shift."""

from datetime import timedelta
from decimal import Decimal

import pytest

from solvent.core.settings.models import ModelSettings
from solvent.models import health
from solvent.models.prices import tariff
from solvent.models.usage import Usage
from solvent.ops.doctor import models as doctor
from solvent.owner.status import status
from solvent.rehearsal.services.model import Say, call, cut_off, error, text
from solvent.rehearsal.services.server import Fault, Response
from tests.lab import START, act, finish

STEP = act("help")
BUSY = error(503, "Overloaded.")
AS_TEXT = text("<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>")
BAD_CALL = error(400, "Could not parse it.", code="tool_use_failed", failed_generation="<function=shell{")
FILTERED = Say(ending="content_filter: PROHIBITED_CONTENT")
MINUTE_QUOTA = error(
    429,
    "You exceeded your current quota, please check your plan and billing details.",
    details=[{"violations": [{"quotaId": "RequestsPerMinute"}]}, {"retryDelay": "40s"}],
).but(in_a_list=True)


def checks(lab):
    return list(doctor.checks(lab.venture, "main", False, print))


def while_waiting(lab, monkeypatch, then):
    sleep = lab.clock.sleep
    monkeypatch.setattr(lab.clock, "sleep", lambda seconds: (sleep(seconds), then()))


def test_passing_faults_are_ridden_out_in_the_same_conversation(lab):
    for least_s, faults in [
        (61, [error(429, "Slow down.", retry_after_s=61)]),
        (40, [MINUTE_QUOTA]),
        (120, [BUSY] * 8),
        (1, [error(504, "Gateway timeout.")]),
        (0, [BAD_CALL, BAD_CALL]),
        (0, [Say(ending="function_call_filter: MALFORMED_FUNCTION_CALL")]),
        (0, [FILTERED]),
    ]:
        began = lab.clock.now()
        assert lab.wake(STEP, *faults, finish()).outcome == "finished", faults
        assert lab.clock.now() - began >= timedelta(seconds=least_s) and lab.model.seen[-1].step == 1
    assert lab.events("model.down") == [] and "content filter" in lab.model.seen[-1].last


def test_three_requests_a_minute_is_slow_and_uses_up_neither_the_shift_nor_the_days_calls(make_lab):
    lab, served = make_lab("[models.main]\ndaily_calls = 8\n[agents.operator]\nmax_minutes = 1"), []

    def limited(seen):
        if len(served) >= 3 and lab.clock.now() - served[-3] < timedelta(minutes=1):
            return error(429, "Too many requests.")
        served.append(lab.clock.now())
        return act("help", action=f"a{seen.step}") if seen.step < 6 else finish()

    lab.model.script = limited
    assert (lab.wake().outcome, len(served)) == ("finished", 7)


def test_an_outage_ends_the_shift_after_minutes_and_its_probes_are_brief(lab):
    lab.model.script = lambda seen: BUSY
    worked = lab.wake()
    assert (worked.outcome, worked.cost) == ("model_down", 0)
    assert lab.wake().outcome == "model_down" and 300 < (lab.clock.now() - START).seconds < 345
    lab.wake(error(429, "Rate limit.", retry_after_s=7200))
    assert health.down(lab.venture, "main").probe_at - lab.clock.now() == timedelta(hours=2)


def test_a_fault_that_may_be_billed_is_tried_three_times(lab):
    assert (lab.wake(*[error(504, "Gateway timeout.")] * 9).outcome, lab.model.count) == ("model_down", 3)


def test_a_wait_shows_in_status_keeps_the_log_moving_and_obeys_the_stop(lab, monkeypatch):
    shown = []

    def look_and_stop():
        if not shown and lab.clock.now() - START > timedelta(seconds=150):
            shown.append(status(lab.open()))
            lab.stop()

    while_waiting(lab, monkeypatch, look_and_stop)
    assert lab.wake(error(429, "Slow down.", retry_after_s=800)).outcome == "stopped"
    assert (shown[0].state, shown[0].money.held) == ("working", 0)
    assert "Waiting 11 min to ask model main again" in shown[0].reason and "Slow down." in shown[0].reason
    assert len(lab.events("model.waiting")) == 3 and (lab.clock.now() - START).seconds < 152


def test_an_edit_of_the_model_ends_the_wait(lab, monkeypatch):
    settings = lab.venture.folder.settings
    while_waiting(lab, monkeypatch, lambda: settings.write_text(settings.read_text().replace("scripted", "other")))
    assert "changed" in lab.wake(error(429, "Slow down.", retry_after_s=800)).reason and lab.model.count == 1


def test_a_conversation_that_is_refused_gives_way_to_a_smaller_one(lab):
    for faults in [
        [error(400, "The input token count (70211) exceeds the maximum number of tokens allowed (65536).")],
        [error(400, "Zu lang.")],
        [error(429, "Request too large on tokens per min: Limit 90000, Requested 91000.", code="rate_limit_exceeded")],
        [error(429, "Over 30,000 input tokens per minute.", retry_after_s=60)] * 2,
        [FILTERED, FILTERED],
    ]:
        assert lab.wake(STEP, *faults, finish()).outcome == "finished", faults
        assert lab.model.seen[-1].step == 0 and "in the same shift" in lab.model.seen[-1].brief
    assert lab.events("model.down") == []


def test_an_output_cap_that_counts_against_a_minutes_tokens_is_lowered(lab):
    def groq(seen):
        size = seen.size // 4 + seen.max_output_tokens
        return error(413, f"On tokens per minute: Limit 8000, Requested {size}") if size > 8000 else finish()

    lab.model.script = groq
    assert lab.wake().outcome == "finished" and [seen.max_output_tokens for seen in lab.model.seen] == [8000, 2000]


@pytest.mark.parametrize(
    ("reply", "told", "cause"),
    [
        (AS_TEXT, "tool call as text", "--jinja"),
        (BAD_CALL, "malformed", "--tool-call-parser"),
        (FILTERED, "content filter", "content filter"),
    ],
)
def test_a_flaw_is_named_to_the_agent_and_if_it_persists_to_the_owner_once(lab, reply, told, cause):
    assert lab.wake(reply, reply, finish()).outcome == "finished" and told in lab.model.seen[-1].last
    lab.model.script = lambda seen: reply
    assert [lab.wake().outcome for _ in range(2)] == ["model_down"] * 2
    (alert,) = lab.alerts()
    assert cause in alert and cause in lab.json("status")["reason"]


def test_a_server_that_refuses_every_history_is_down_and_not_restarted_for_ever(lab):
    lab.model.script = lambda seen: error(400, "No.") if seen.step else act("help", action=f"a{seen.number}")
    assert (lab.wake().outcome, lab.model.count) == ("model_down", 6)


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses"])
def test_the_default_tier_is_asked_for_and_a_dearer_one_is_booked_and_held(make_lab, api):
    lab = make_lab(f'[models.main]\napi = "{api}"\nname = "gpt-6.2-sol"', project_tier="priority")
    reply = finish().but(usage=Usage(1000, 0, 0, 100))
    assert [lab.wake(say).cost for say in (reply, reply.but(tier="priority"), reply)] == [4500, 9000, 4500]
    held = [Decimal(event.data["held"]) for event in lab.events("model.started")]
    assert held[2] > held[1] * Decimal("1.9") and "priority tier" in lab.alerts()[0]
    lab.wake(error(400, "Unknown field: service_tier"), reply)
    assert "service_tier" not in lab.model.seen[-1].raw


def test_the_catalogue_prices_each_tier():
    prices = tariff("main", ModelSettings(name="gpt-6.2-sol"))
    usual, priority, flex = (prices.cost(Usage(1000, 0, 0, 100, tier=tier)) for tier in ("", "priority", "scale"))
    assert priority == 2 * usual == 2 * flex


def test_a_key_with_no_workspace_is_named_by_doctor_and_works_once_one_is_set(make_lab):
    lab = make_lab('[models.main]\napi = "anthropic"', workspace="wrkspc_01")
    (check,) = checks(lab)
    assert "workspace_id" in check.detail
    lab.edit('[models.main]\nworkspace_id = "wrkspc_01"')
    assert lab.wake().outcome == "finished"


@pytest.mark.parametrize(("dialect", "reasoning"), [("deepseek", True), ("deepseek", False), ("mistral", False)])
def test_a_providers_own_rules_for_a_history_are_kept(make_lab, dialect, reasoning):
    lab = make_lab("[agents.operator]\nmax_steps = 5", dialect=dialect, reasoning=reasoning)
    assert lab.wake(cut_off("Let me"), STEP, text(""), finish()).outcome == "finished"
    assert lab.model.seen[-1].step >= 3 and (len(lab.model.requests) == lab.model.count) == reasoning


def test_geminis_signature_goes_back_with_its_call(lab):
    lab.wake(STEP.but(signature="abc"), finish())
    (made,) = lab.model.seen[-1].raw["messages"][-2]["tool_calls"]
    assert made["extra_content"] == {"google": {"thought_signature": "abc"}}


def test_content_in_parts_is_read(lab):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hello."}]
    lab.model.faults.append(Fault(Response.json({"choices": [{"message": {"content": parts}}]})))
    assert lab.wake().outcome == "finished" and lab.model.seen[-1].turns[1].text == "Hello."


def test_doctor_rides_out_seconds_and_says_that_a_rate_limit_left_the_model_untried(lab):
    lab.play(BAD_CALL, BUSY, call("lookup", box="blue"), lambda seen: text(seen.last).but(tier="priority"))
    assert "priority tier" in checks(lab)[0].detail
    lab.play(MINUTE_QUOTA)
    (check,) = checks(lab)
    assert check.detail.startswith("Not tried.") and "rate limit" in check.detail
    assert (lab.clock.now() - START).seconds < 3
