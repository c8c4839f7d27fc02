import json
from datetime import timedelta
from itertools import pairwise

import pytest

from solvent.rehearsal.services.model import Call, call, calls, cut_off, error, text
from solvent.venture import shifts
from tests.lab import act, finish, shell

APIS = ["openai-chat", "openai-responses", "anthropic"]


@pytest.mark.parametrize("api", APIS)
def test_a_shift_works_in_the_sandbox_and_pays_for_each_class_of_token(make_lab, api):
    price = "{ input = 3, cache_read = 1, cache_write = 4, output = 15 }"
    lab = make_lab(f'[models.main]\napi = "{api}"\nprice = {price}', cache=True, reasoning=True)
    worked = lab.wake(
        call("write", path="notes/a.txt", content="one two"),
        call("edit", path="notes/a.txt", old="two", new="three"),
        shell("cat notes/a.txt; exit 3"),
        finish("Wrote a note.", "Read it back.").but(model="scripted-2027"),
    )
    billed = lab.model.billed
    assert (worked.outcome, worked.steps) == ("finished", 4) and billed.cache_read > 0
    assert worked.cost == billed.input * 3 + billed.cache_read + billed.cache_write * 4 + billed.output * 15
    assert lab.model.seen[-1].last == "one three\n[exit code 3]"
    assert lab.events("model.done")[-1].data["answered_by"] == "scripted-2027"
    assert all(now.turns[: len(before.turns)] == before.turns for before, now in pairwise(lab.model.seen))
    lab.wake(finish())
    assert "Wrote a note.\nNext: Read it back." in lab.model.seen[-1].brief
    assert lab.model.seen[-1].system == lab.model.seen[0].system


def test_the_first_request_of_a_new_venture_is_small(make_lab):
    from solvent.ops.new_venture import TEMPLATES

    lab = make_lab(mission=(TEMPLATES / "operator/MISSION.md").read_text())
    lab.wake(finish())
    assert lab.model.seen[0].size <= 6000
    assert lab.model.seen[0].tools == ("shell", "read", "write", "edit", "recall", "act", "finish")


def test_the_brief_command_shows_exactly_what_is_sent(lab):
    (lab.root / "workspace/GOALS.md").write_text("Win a customer. " * 200)
    shown = lab.launch().json("brief")
    lab.wake(finish())
    sent = lab.model.seen[0].brief.replace(" Woken by: the owner's wake.", "")  # only a shift has a cause
    assert (shown["system"], shown["text"]) == (lab.model.seen[0].system, sent)
    assert "Win a customer." in shown["text"] and "has outgrown" in shown["text"]


def test_a_link_in_the_workspace_is_not_followed_into_the_brief(lab):
    goals = lab.root / "workspace/GOALS.md"
    goals.unlink()
    goals.symlink_to(lab.root / "solvent.toml")
    lab.wake(finish())
    assert "budget" not in lab.model.seen[0].brief


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (Call("shell", '{"command": "touch made'), "Invalid JSON"),
        (Call("shell", "[1]"), "Bad arguments"),
        (Call("shell", '{"cmd": "touch made"}'), "Did you mean 'command'?"),
        (Call("bash", '{"command": "touch made"}'), "no tool 'bash'"),
        (Call("finish", '{"summary": "x", "next_action": " "}'), "next_action"),
        (Call("act", '{"action": "request.help", "args": "{oops"}'), "not valid JSON"),
        (Call("act", '{"action": "request.hlep"}'), "Did you mean 'request.help'?"),
        (Call("write", '{"path": "../solvent.toml", "content": ""}'), "Error"),
    ],
)
def test_a_malformed_call_goes_back_to_the_model(lab, bad, expected):
    assert lab.wake(calls(bad), finish()).outcome == "finished"
    assert expected in lab.model.seen[1].last and not (lab.root / "workspace/made").exists()


def test_an_action_takes_its_arguments_as_a_json_string_and_help_describes_it(lab):
    lab.wake(
        call("act", action="request.help", args=json.dumps({"question": "Why?"})), act("help", action="request.funds")
    )
    assert lab.json("requests")[0]["args"] == {"question": "Why?"}
    assert "request.funds(amount, purpose)" in lab.model.seen[2].last


def test_finish_waits_for_the_calls_beside_it(lab):
    assert lab.wake(calls(finish(), shell("touch made"))).outcome == "finished"
    assert (lab.root / "workspace/made").exists()


def test_talk_gets_one_reminder_and_then_no_work(lab):
    worked = lab.wake(text("I'll get right on that."), text("On it!"), finish())
    assert (worked.outcome, worked.steps) == ("no_work", 2) and "called no tool" in lab.model.seen[1].last


def test_a_runaway_is_nudged_and_ended(lab):
    lab.model.script = lambda seen: shell("echo x >> effects; echo same")
    assert lab.wake().outcome == "looping"
    assert len((lab.root / "workspace/effects").read_text().split()) <= 5
    assert "repeating yourself" in lab.model.seen[-1].last
    lab.wake(finish())
    assert "Solvent wrote this" in lab.model.seen[-1].brief


def test_a_loop_within_one_reply_gets_its_nudge_before_the_shift_ends(lab):
    assert lab.wake(calls(*[shell("echo x >> effects")] * 9), finish()).outcome == "finished"
    assert "repeating yourself" in lab.model.seen[1].last
    assert len((lab.root / "workspace/effects").read_text().split()) <= 5


def test_of_too_many_calls_the_first_ones_run(lab):
    lab.wake(calls(*(call("write", path=f"out/{n}", content=str(n)) for n in range(60))), finish())
    assert sorted(int(path.name) for path in (lab.root / "workspace/out").iterdir()) == list(range(50))


def test_a_cut_off_call_is_billed_and_never_run(lab):
    worked = lab.wake(cut_off(shell("touch made")), finish())
    assert worked.outcome == "finished" and not (lab.root / "workspace/made").exists()
    assert "smaller pieces" in lab.model.seen[1].last
    first = lab.events("model.done")[0].data
    assert first["truncated"] and first["cost"] != "0"


def test_replies_that_keep_being_cut_off_show_in_status(lab):
    lab.model.script = lambda seen: cut_off(shell("touch made"))
    worked = lab.wake()
    assert (worked.outcome, worked.steps) == ("model_down", 3) and "cut off" in lab.json("status")["reason"]


def test_the_step_limit_comes_with_a_warning(make_lab):
    lab = make_lab("[agents.operator]\nmax_steps = 8")
    lab.model.script = lambda seen: shell(f"touch file-{'abcdefgh'[seen.step]}")
    worked = lab.wake()
    assert (worked.outcome, lab.model.count) == ("limit", 8)
    assert ["Warning" in seen.last for seen in lab.model.seen] == [False] * 5 + [True, False, False]


def test_the_time_limit_comes_with_a_warning(lab):
    def slowly(seen):
        lab.clock.advance(timedelta(minutes=26))
        return shell(f"touch file-{'abcdefgh'[seen.step]}")

    lab.model.script = slowly
    worked = lab.wake()
    assert (worked.outcome, worked.steps) == ("limit", 3) and "time is nearly up" in lab.model.seen[-1].last


def test_the_cost_limit_comes_with_a_warning(make_lab):
    lab = make_lab("[money]\nshift_limit = 0.06")
    lab.model.script = lambda seen: shell(f"touch file-{seen.step}")
    worked = lab.wake()
    assert worked.outcome == "limit" and 0 < worked.cost <= 60_000
    assert sum("can spend only" in seen.last for seen in lab.model.seen) == 1


def test_a_message_reaches_a_shift_under_way_and_is_not_lost_to_a_dead_model(lab):
    lab.cli("tell", "First message.")
    assert lab.wake(error(402, "No credit.")).outcome == "model_down"

    def tell(seen):
        lab.cli("tell", "Second message.")
        return shell("true")

    lab.wake(tell, finish())
    assert "First message." in lab.model.seen[1].brief and "Second message." in lab.model.seen[2].last


def test_an_agent_works_one_shift_at_a_time(lab):
    from solvent.shift import work

    outcomes = []
    lab.wake(lambda seen: outcomes.append(work.wake(lab.open(), "operator").outcome) or finish())
    assert outcomes == ["busy"] and len(shifts.ended(lab.venture, "operator", 5)) == 1


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("declared", [8000, 200_000])
def test_a_full_context_hands_over_with_the_rules_and_what_was_done(make_lab, api, declared):
    """With the larger size declared, only the provider knows that the context is full."""
    settings = f'[models.main]\napi = "{api}"\ncontext_tokens = {declared}\nmax_output_tokens = 500'
    lab = make_lab(settings, context_tokens=8000, reasoning=True)
    lab.cli("tell", "Never write to dentists.")
    pages = [shell(f"seq {n}00000 {n}01000") for n in range(1, 9)]
    worked = lab.wake(act("request.help", question="Which bank?"), act("owner.say", text="Halfway."), *pages, finish())
    assert (worked.outcome, worked.steps) == ("finished", 11)
    fresh = [seen for seen in lab.model.seen if seen.step == 0]
    assert len(fresh) > 1
    for seen in fresh[1:]:
        assert "Never pose as a human" in seen.system
        assert all(
            part in seen.brief for part in ("Never write to dentists.", "Which bank?", "Already done", "Halfway.")
        )


def test_a_big_output_goes_to_a_file_with_its_head_and_tail_shown(lab):
    lab.wake(shell("seq 1 3400"), shell("seq 1 100000"), finish())
    whole, cut = (seen.last for seen in list(lab.model.seen)[1:])
    assert whole.split() == [str(n) for n in range(1, 3401)]
    assert cut.startswith("1\n2\n") and "100000" in cut and len(cut) < 17_000
