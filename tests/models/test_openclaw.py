"""The large test runs this file as a program, in a network namespace that has only loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pytest

from solvent.rehearsal.services.model import ModelService, call, error, text
from solvent.rehearsal.services.server import Fault, Response
from tests.models.conversation import Conversation

LIMITS = {"name": "openclaw", "daily_tokens": 100_000, "daily_calls": 10}
OFF = {"deny": ["*"], "toolSearch": False, "codeMode": False}
TOKEN = "made-up-" * 6
PORT = 18999


def shows(service, tools=OFF, applied="1", runtime="openclaw", fallbacks=()):
    snapshot = {"config": {"tools": tools}, "configRevisionHash": "1", "appliedConfigHash": applied}
    roster = {"agents": [{"id": "main", "agentRuntime": {"id": runtime}, "model": {"fallbacks": fallbacks}}]}
    service.faults += [Fault(Response.json({"payload": payload}), on="/admin/rpc") for payload in (snapshot, roster)]


@pytest.mark.parametrize(
    ("state", "fix"),
    [
        (None, "admin-http-rpc"),
        ({"tools": {}}, '"deny"'),
        ({"tools": {**OFF, "deny": ["exec"]}}, '"deny"'),
        ({"tools": "?"}, "could not be read"),
        ({"applied": "0"}, "Restart"),
        ({"runtime": "codex"}, "agentRuntime"),
        ({"fallbacks": ["other/model"]}, "fallback"),
    ],
)
def test_a_gateway_not_shown_to_have_its_tools_off_is_never_asked(state, fix, model, converse):
    service = model(text("Hi."))
    if state:
        shows(service, **state)
    fault = converse(service, "openclaw", **LIMITS).ask()
    assert (fault.kind, fault.maybe_billed, service.count) == ("no_access", False, 0)
    assert fix in fault.reason


def test_a_gateway_is_sent_the_whole_history_in_its_dialect(model, converse):
    service = model(call("solvent_read", command="a"), text("Done."))
    chat = converse(service, "openclaw", **LIMITS)
    for _ in range(3):
        shows(service)
        chat.step()
    assert chat.history[1].calls[0].name == "read"
    seen = service.seen[-1]
    assert seen.tools == ("solvent_shell", "solvent_read") and len(seen.turns) == 5
    assert all("type" in item for item in seen.raw["input"])


@pytest.mark.large
def test_the_real_gateway_decides_with_only_solvents_tools(tmp_path):
    """OPENCLAW_BIN names an installed `openclaw`. Otherwise it comes from npm. Node must be on the PATH."""
    program = os.environ.get("OPENCLAW_BIN")
    if program is None:
        subprocess.run(["npm", "install", "--prefix", tmp_path, "openclaw@2026.9.6"], check=True)
        program = tmp_path / "node_modules/.bin/openclaw"
    walls = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", "tests.models.test_openclaw"]
    done = subprocess.run([*walls, *inside, program, tmp_path], cwd=Path(__file__).parents[2], timeout=300)
    assert done.returncode == 0


def configure(home, upstream, tools):
    provider = {"baseUrl": f"{upstream}/v1", "apiKey": "none", "api": "openai-completions"}
    provider |= {"agentRuntime": {"id": "openclaw"}, "models": [{"id": "m", "name": "m", "contextWindow": 200_000}]}
    gateway = {"mode": "local", "bind": "loopback", "port": PORT, "auth": {"mode": "token", "token": TOKEN}}
    config = {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "logging": {"file": str(home / "log")},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"scripted": provider}},
        "agents": {
            "defaults": {"model": {"primary": "scripted/m"}, "skipBootstrap": True, "heartbeat": {"every": "0m"}}
        },
        "plugins": {"entries": {"admin-http-rpc": {"enabled": True}}},
        "tools": tools,
        "gateway": {**gateway, "http": {"endpoints": {"responses": {"enabled": True}}}},
    }
    (home / ".openclaw").mkdir(parents=True)
    (home / ".openclaw/openclaw.json").write_text(json.dumps(config))


def start_gateway(stack, program, home):
    env = {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "OPENCLAW_NO_AUTO_UPDATE": "1",
        "OPENCLAW_DISABLE_BONJOUR": "1",
    }
    gateway = stack.enter_context(subprocess.Popen([program, "gateway", "run"], env=env))
    stack.callback(gateway.terminate)
    while gateway.poll() is None:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"http://127.0.0.1:{PORT}/readyz", trust_env=False).is_success:
                return Conversation(f"http://127.0.0.1:{PORT}", "openclaw", secret=TOKEN, **LIMITS)
        time.sleep(0.2)
    raise AssertionError("The gateway did not start.")


def use_the_real_gateway(program, folder):
    says = [call("solvent_read", command="notes.md"), text("Heron."), text("Still heron.")]
    with ModelService(lambda seen: says.pop(0) if says else error(402, "Insufficient Balance")) as upstream:
        with ExitStack() as stack:
            configure(folder / "armed", upstream.url, {})
            assert '"deny"' in start_gateway(stack, program, folder / "armed").ask().reason
            assert upstream.count == 0
        with ExitStack() as stack:
            configure(folder / "disarmed", upstream.url, OFF)
            chat = start_gateway(stack, program, folder / "disarmed")
            first, second, third = chat.step("The word is heron."), chat.step(), chat.step()
            assert [(c.name, json.loads(c.arguments)) for c in first.reply.calls] == [("read", {"command": "notes.md"})]
            assert (second.reply.text, third.reply.text) == ("Heron.", "Still heron.")
            assert {frozenset(seen.tools) for seen in upstream.seen} == {frozenset({"solvent_shell", "solvent_read"})}
            assert "The rules." in upstream.seen[-1].system
            assert all(part in upstream.seen[-1].last for part in ("The brief.", "The word is heron.", "Heron."))
            assert sum(answer.usage.prompt for answer in (first, second, third)) == upstream.billed.prompt
            assert (fault := chat.ask()).kind == "no_credit", fault


if __name__ == "__main__":
    use_the_real_gateway(sys.argv[1], Path(sys.argv[2]))
