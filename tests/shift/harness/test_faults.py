"""What goes wrong around a coding agent, with the small one of our own."""

import json

import pytest

from solvent.core.errors import SolventError
from solvent.models import health
from solvent.models.gateway.connection import Refused, Request
from solvent.rehearsal.services.model import calls, error, text
from solvent.shift.harness import installed, mcp
from solvent.shift.harness.programs import PROGRAMS
from tests.shift.harness.moves import finish, mail, run

ASK = """curl -s $ANTHROPIC_BASE_URL/v1/messages -d '{"model": "scripted", "max_tokens": 9, "messages": [
{"role": "user", "content": "Classify"}]}'"""


def test_a_warning_comes_before_the_last_step_and_a_script_s_calls_are_no_steps(harnessed):
    lab = harnessed("agents.operator.max_steps = 2")
    lab.model.script = lambda seen: run(f"{ASK}; touch {seen.number}")(seen) if seen.tools else text("Spam")
    worked = lab.wake()
    assert (worked.outcome, worked.reason) == ("limit", "The limit of 2 steps was reached.")
    assert (worked.steps, lab.model.count) == (2, 4)
    assert "Spam" in lab.model.seen[2].last
    assert "1 of this shift's steps are left" in lab.model.seen[2].last
    assert not worked.handover.by_agent


def test_a_program_that_dies_or_forgets_to_finish_is_started_again(harnessed):
    lab = harnessed()
    worked = lab.wake(run("kill -9 $PPID"), text("All done."), finish)
    assert (worked.outcome, worked.steps) == ("finished", 3)
    assert "You were interrupted" in lab.model.seen[1].brief
    assert "Outcome unknown" in lab.model.seen[1].brief
    assert "Call finish" in lab.model.seen[2].brief
    assert "All done." in lab.model.seen[2].brief
    assert lab.wake(text("Hm."), text("Hm.")).outcome == "no_work"


def test_a_failure_holds_back_the_mail_beside_it_and_is_in_the_handover(harnessed):
    lab = harnessed('policy."mail.send" = "allow"')
    worked = lab.wake(lambda seen: calls(run("cat report.txt")(seen), mail(seen), finish(seen)))
    assert (worked.outcome, lab.post.sent) == ("finished", [])
    assert worked.handover.summary.startswith("(Written without seeing that cat report.txt failed.)")


def test_an_outage_marks_the_model_down_until_it_answers(harnessed):
    lab = harnessed()
    assert lab.wake(error(401, "Bad key")).outcome == "model_down"
    assert health.down(lab.venture, "main")
    assert lab.wake(finish).outcome == "finished"
    assert not health.down(lab.venture, "main")


def test_the_owner_is_told_why_it_cannot_work(harnessed, small_agent, monkeypatch, tmp_path):
    lab = harnessed()
    small_agent.write_text("#!/bin/sh\necho '{\"type\": 7}'; echo 'unknown option --tools' >&2; exit 2")
    assert lab.wake().reason == "Claude Code ended with exit code 2. unknown option --tools"
    assert "operator cannot work. Claude Code ended" in lab.alerts()[-1]
    monkeypatch.setenv("HOME", str(tmp_path)), monkeypatch.setenv("PATH", str(tmp_path))
    assert "npm install -g @anthropic-ai/claude-code" in lab.wake().reason
    lab.edit('models.main.api = "openai-chat"')
    assert "Give operator a model whose api is anthropic." in lab.wake().reason
    with pytest.raises(SolventError, match="brings its own shell"):
        lab.edit('agents.operator.tools = ["act"]')
    assert lab.model.count == 0


def test_connect_proves_it_before_saving_and_goes_back_to_the_own_loop(make_lab, small_agent):
    lab = make_lab('models.main.api = "anthropic"').launch()
    lab.play(error(401, "Bad key"), text("ready"))
    assert "Nothing was changed" in lab.refused("connect", "harness", "--program", "claude-code")
    assert "harness" not in lab.venture.folder.settings.read_text()
    assert "135 MB of memory" in " ".join(lab.cli("connect", "harness", "--program", "claude-code").output.split())
    assert lab.open().settings.agents["operator"].harness == "claude-code"
    assert lab.spent() > 0
    lab.cli("connect", "harness", "--program", "solvent")
    assert lab.open().settings.agents["operator"].harness is None


@pytest.mark.parametrize("platform", ["codex/node_modules/@openai/codex-linux-x64", "codex-linux-x64"])
def test_only_the_executable_and_its_helpers_are_shown_wherever_npm_put_them(tmp_path, monkeypatch, platform):
    node = tmp_path / ".nvm/versions/node/v22.1.0"
    scope = node / "lib/node_modules/@openai"
    launcher, vendor = scope / "codex/bin/codex.js", scope / platform / "vendor/x86_64"
    for path in (launcher, vendor / "bin/codex", vendor / "bin/auth.json", vendor / "codex-path/rg", node / "bin/node"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
    (node / "bin/codex").symlink_to(launcher)
    monkeypatch.setenv("HOME", str(tmp_path)), monkeypatch.setenv("PATH", str(tmp_path))
    shown = [(mount.source, mount.writable) for mount in installed.mounts(PROGRAMS["codex"])]
    assert shown == [(vendor / "bin/codex", False), (vendor / "codex-path", False)]


def test_a_malformed_message_to_the_tools_gets_an_error():
    def answer(body, method="POST"):
        return mcp.Server((), pytest.fail).answer(Request(method, "/mcp", {}, body))

    for body, method in ((b"{", "POST"), (b"[]", "POST"), (b"[" * 9999, "POST"), (b"", "GET")):
        with pytest.raises(Refused):
            answer(body, method)
    assert answer(b'{"method": "notifications/initialized"}').status == 202
    for body in (b'{"id": 1, "method": "resources/list"}', b'{"id": 1, "method": "tools/call", "params": 3}'):
        assert "error" in json.loads(answer(body).body)
