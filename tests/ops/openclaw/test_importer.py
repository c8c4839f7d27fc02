import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from solvent.cli.main import app
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.ops.openclaw.installation import find
from solvent.ops.openclaw.secret_filter import redactor_for
from solvent.runtime.wiring import parse_settings
from tests.memory.conftest import put

__all__ = ["put"]

MODEL_SECRET, GATEWAY_SECRET = "plain-model-secret", "plain-gateway-secret"
BOOKS = {
    "id": "1",
    "name": "Do the books!",
    "schedule": {"kind": "cron", "expr": "0 9 * * 1-5", "tz": "Europe/Berlin"},
    "payload": {"kind": "agentTurn", "message": 'Do the "books".\nAll of them.'},
}


def job(name, schedule, **more):
    return {"id": name, "name": name, "schedule": schedule, "payload": {"text": f"Text of {name}."}, **more}


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "home/.openclaw/workspace"


@pytest.fixture
def state(workspace, put):
    put("IDENTITY.md", "- **Name:** Molt\n")
    put("SOUL.md", "\ufeffBe brief.\r\n")
    put("AGENTS.md", "Never discount.")
    put("MEMORY.md", "The heron supplier is cheap.")
    put("memory/2026-01-02.md", "- Sold one.")
    put("skills/sell/SKILL.md", "---\ndescription: Sells.\n---\n")
    put("skills/sell/run.sh", "echo").chmod(0o755)
    return workspace.parent


def everything(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def imported(tmp_path):
    """Runs the command, and holds it to leaving the source alone and starting nothing."""

    def run(source, *options, into=tmp_path / "new"):
        before = everything(tmp_path / "home")
        command = ["-C", str(into), "import", "openclaw", str(source), "--json", *options]
        report = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
        folder = Folder(into)
        assert everything(tmp_path / "home") == before
        assert not folder.state.exists()
        left = "\n".join(f"{item['what']}: {item['why']}" for item in report["left"])
        return folder, parse_settings(folder.settings.read_text(), folder.settings), left

    return run


def test_an_old_installation_becomes_a_venture(state, put, imported):
    config = "// Mine\n{agents: {defaults: {$include: 'agent.json5'}, list: [{id: 'main'}, {id: 'other'},]},"
    config += "channels: {a: 1}}"
    put("openclaw.json", config, root=state)
    put(
        "agent.json5",
        "{model: 'anthropic/claude-x', heartbeat: {every: '2h'}, workspace: '/gone/workspace'}",
        root=state,
    )
    put("HEARTBEAT.md", "Check the inbox.")
    put("shop/app.py", "code")
    put("skills/sell/SKILL.md", "shadowed", root=state)
    put("skills/shared/SKILL.md", "---\ndescription: Shared.\n---\n", root=state)
    jobs = [
        BOOKS,
        job("hourly", {"everyMs": 3_600_000}),
        job("seconds", {"expr": "0 30 8 * * *"}),
        job("off", {"everyMs": 60_000}, enabled=False),
        job("once", {"kind": "at", "at": "2026-01-01"}),
        job("tokyo", {"expr": "0 9 * * *", "tz": "Asia/Tokyo"}),
        job("theirs", {"everyMs": 60_000}, agentId="other"),
        "junk",
    ]
    put("cron/jobs.json", json.dumps({"version": 1, "jobs": jobs}), root=state)
    folder, settings, left = imported(state)
    assert {name: agent.schedule for name, agent in settings.agents.items()} == {
        "operator": "every 2h",
        "do-the-books": "0 9 * * 1-5",
        "hourly": "every 1h",
        "seconds": "30 8 * * *",
    }
    assert settings.agents["do-the-books"].role.endswith(BOOKS["payload"]["message"])
    assert (settings.venture.name, settings.venture.timezone) == ("Molt", "Europe/Berlin")
    assert (settings.models["main"].api, settings.models["main"].name) == ("anthropic", "claude-x")
    assert all(text in folder.mission.read_text() for text in ("\nBe brief.\n", "Never discount.", "Check the inbox."))
    files = {path: data.decode() for path, (data, _) in everything(folder.workspace).items()}
    assert (files["MEMORY.md"], files["memory/2026-01-02.md"]) == ("The heron supplier is cheap.", "- Sold one.")
    assert "Sells." in files["skills/sell/SKILL.md"] and "Shared." in files["skills/shared/SKILL.md"]
    assert os.access(folder.workspace / "skills/sell/run.sh", os.X_OK)
    assert "Text of once." in files["memory/openclaw/jobs.md"]
    assert all(
        word in left for word in ("'off'", "'once'", "Asia/Tokyo", "'other'", "channels", "shop:", "comes first")
    )


def test_every_job_is_scheduled_or_named(state, put, imported):
    hourly = {"expr": "0 * * * *"}
    jobs = [
        job("brief", hourly, agentId="Main"),
        job("twin", hourly, id="brief"),
        job("research", hourly, agentId="scout"),
        job("theirs", hourly, agentId="other"),
    ]
    config = {"agents": {"list": [{"id": "main"}, {"id": "other"}]}, "cron": {"store": "~/.openclaw/own.json"}}
    put("openclaw.json", json.dumps(config), root=state)
    put("own.json", json.dumps({"jobs": jobs}), root=state)
    folder, settings, left = imported(state)
    assert list(settings.agents) == ["operator", "brief", "twin"]
    assert "'research': it belongs to the agent 'scout'" in left and "'theirs': it belongs to the agent 'other'" in left
    kept = (folder.workspace / "memory/openclaw/jobs.md").read_text()
    assert "Text of research." in kept and "theirs" not in kept


def test_nothing_is_left_behind_for_its_name_or_without_a_word(state, put, imported):
    put("memory/auth-flow.md", "- Sign-in is by link.")
    put("skills/draft/notes.md", "Half a skill.")
    zones = ["Europe/Berlin", "Europe/Paris", "Europe/London"]
    jobs = [BOOKS, *(job(zone[7:], {"expr": "0 9 ? * 1", "tz": zone}) for zone in zones)]
    put("cron/jobs.json", json.dumps(jobs), root=state)
    folder, settings, left = imported(state)
    assert (folder.workspace / "memory/auth-flow.md").is_file()
    assert "skills/draft: it is not in a folder with a SKILL.md" in left
    assert [*settings.agents][2:] == ["berlin", "paris"]
    assert "is in Europe/London" in left


@pytest.mark.parametrize(("most", "kept"), [(2048, 2048), (128_000, 8000)])
def test_a_models_output_limit_is_only_ever_lowered(state, put, imported, most, kept):
    own = {"api": "ollama", "baseUrl": "http://127.0.0.1:9", "models": [{"id": "m", "maxTokens": most}]}
    config = {"agents": {"defaults": {"model": "own/m"}}, "models": {"providers": {"own": own}}}
    put("openclaw.json", json.dumps(config), root=state)
    assert imported(state)[1].models["main"].max_output_tokens == kept


def test_jobs_are_read_from_a_database_that_is_in_use(state, put, imported):
    put("cron/jobs.json", json.dumps([{**BOOKS, "name": "stale"}, job("old", {"everyMs": 60_000})]), root=state)
    beat = {"id": "2", "schedule": {"everyMs": 1_800_000}, "payload": {"kind": "heartbeat"}}
    chore = job("dream", {"expr": "0 3 * * *"}, declarationKey="memory-core:dream")
    (state / "state").mkdir()
    with closing(sqlite3.connect(state / "state/openclaw.sqlite", isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE cron_jobs (job_json);"
            "CREATE TABLE cron_job_scratch AS SELECT '2' job_id, 'Check the inbox.' content;"
            "CREATE TABLE workspace_generated_bootstrap_hashes AS "
            f"SELECT '{hashlib.sha256(b'Never discount.').hexdigest()}' sha256"
        )
        db.executemany("INSERT INTO cron_jobs VALUES (?)", [(json.dumps(row),) for row in (BOOKS, beat, chore)])
        folder, settings, left = imported(state.parent)
    assert [*settings.agents] == ["operator", "do-the-books", "old"]
    assert settings.agents["operator"].schedule == "every 30m"
    assert "Check the inbox." in folder.mission.read_text()
    assert "housekeeping" in left and "AGENTS.md: it is OpenClaw's template" in left


def test_no_secret_is_carried_over(state, workspace, put, imported, tmp_path):
    stored = [MODEL_SECRET, GATEWAY_SECRET, "from-the-env-file", "from-a-profile", "from-a-skill"]
    shaped = ["sk-" + "a1" * 12, "ghp_" + "b2" * 18, "hunter2hunter2", "in-a-url"]
    provider = {"api": "openai-completions", "baseUrl": "http://127.0.0.1:9/v1", "apiKey": MODEL_SECRET}
    config = {"models": {"providers": {"local": provider}}, "agents": {"defaults": {"model": {"primary": "local/m"}}}}
    put("openclaw.json", json.dumps({**config, "gateway": {"auth": {"token": GATEWAY_SECRET}}}), root=state)
    put(".env", f"SHOP_PASSWORD={stored[2]}", root=state)
    put("agents/main/agent/auth-profiles.json", json.dumps({"profiles": {"a": {"key": stored[3]}}}), root=state)
    put("skills/sell/.env", f"TOKEN={stored[4]}")
    text = f"Kept. {' '.join(stored + shaped[:2])} **Password:** {shaped[2]} https://me:{shaped[3]}@shop.example"
    for path in ("SOUL.md", "MEMORY.md", "TOOLS.md", "memory/a.md", "skills/sell/run.sh"):
        put(path, text)
    put("cron/jobs.json", json.dumps([{**BOOKS, "payload": {"message": text}}]), root=state)
    (workspace / "memory/link.md").symlink_to(put("key", "outside-secret", root=tmp_path))
    folder, settings, left = imported(state)
    written = b"".join(data for data, _ in everything(folder.root).values()).decode() + left
    assert [secret for secret in (*stored, *shaped, "outside-secret") if secret in written] == []
    assert written.count("Kept.") == 6
    assert (settings.models["main"].base_url, settings.models["main"].key) == (provider["baseUrl"], "MODEL_KEY")
    assert all(word in left for word in ("secrets in MEMORY.md", "skills/sell/.env", "link.md: it is a link"))


@pytest.mark.parametrize(
    "text",
    [
        "The password is in the vault. Token: rotated weekly.",
        'api_key = os.environ["KEY_2"]\ntoken = base64.b64encode(raw)\nBearer $TOKEN_2',
        "See sk-learn-tutorial-for-beginners and https://shop.example:8080/a@b, commit 3eb6f2c5aa01.",
    ],
)
def test_ordinary_text_is_not_taken_for_a_secret(state, text):
    assert redactor_for(find(state, None), []).text(text) == text


def test_all_of_a_key_goes_and_nothing_else(state):
    pem = "-----BEGIN {0}-----\n{1}\n{1}\n-----END {0}-----".format("RSA PRIVATE KEY", "Ab1+" * 16)
    data = f"Café sk-ant-api03-{'Ab1_' * 20}. {pem} ".encode() + b"\xff"
    assert redactor_for(find(state, None), []).file(data) == "Café [secret]. [secret] ".encode() + b"\xff"


def test_a_job_with_half_an_emoji_is_kept_and_brings_no_review_gate(state, put, imported):
    put("cron/jobs.json", json.dumps([job("cut \ud83d", {"everyMs": 60_000}, id=[])]), root=state)
    _, settings, _ = imported(state)
    assert settings.agents["cut"].role.endswith("Text of cut ?.")
    assert (settings.lead, settings.agents["operator"].lead) == ("operator", False)


def test_a_workspace_alone_can_be_imported(state, workspace, imported, tmp_path):
    folder, settings, left = imported(workspace.rename(tmp_path / "home/clawd"))
    assert (folder.workspace / "MEMORY.md").read_text() == "The heron supplier is cheap."
    assert [*settings.agents] == ["operator"]
    assert "scheduled jobs" in left


def test_rules_too_long_for_a_mission_are_kept_as_a_note(state, put, imported):
    put("AGENTS.md", "A rule.\n" * 10_000)
    folder, _, left = imported(state)
    assert (folder.workspace / "memory/openclaw/AGENTS.md").read_text().count("A rule.") == 10_000
    assert "too long" in left


def test_a_refused_import_writes_nothing(state, put, imported, tmp_path):
    put("busy/MISSION.md", "Mine.", root=tmp_path)
    cases = [
        (tmp_path / "nowhere", (), tmp_path / "new", "holds no OpenClaw"),
        (state, ("--agent", "mian"), tmp_path / "new", "Did you mean 'main'"),
        (state, (), state / "new", "inside the OpenClaw"),
        (state, (), tmp_path / "busy", "there already"),
    ]
    before = everything(tmp_path)
    for source, options, into, said in cases:
        with pytest.raises(SolventError, match=said):
            imported(source, *options, into=into)
    assert everything(tmp_path) == before
    put("openclaw.json", "{broken", root=state)
    with pytest.raises(SolventError, match=r"openclaw\.json cannot be read"):
        imported(state)


@pytest.mark.large
def test_an_installation_made_by_the_real_openclaw_is_imported(put, imported, tmp_path):
    """Uses the `openclaw` on PATH, or else installs it from npm. It needs Node 24."""
    path, home = os.environ["PATH"], tmp_path / "home"
    if not shutil.which("openclaw"):
        for step in (["install", "--ignore-scripts", "openclaw@2026.9.6"], ["rebuild", "openclaw"]):
            subprocess.run(["npm", "--prefix", tmp_path / "npm", *step], check=True)
        path += f":{tmp_path}/npm/node_modules/.bin"
    home.mkdir()
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    env = {"HOME": home, "TMPDIR": home, "PATH": f"{path}:/usr/sbin", "OPENCLAW_NO_AUTO_UPDATE": "1"}
    env |= {"OPENCLAW_DISABLE_BONJOUR": "1", "MODEL_SECRET": MODEL_SECRET, "GATEWAY_SECRET": GATEWAY_SECRET}
    subprocess.run([*apart, "sh", Path(__file__).with_name("make_openclaw.sh")], env=env, check=True, timeout=400)
    put("memory/2026-01-02.md", f"- The gateway takes {GATEWAY_SECRET}.")
    folder, settings, left = imported(home / ".openclaw")
    schedules = {name: agent.schedule for name, agent in settings.agents.items()}
    assert schedules == {"operator": "every 30m", "books": "0 9 * * 1-5"}
    assert (settings.venture.timezone, settings.models["main"].name) == ("Europe/Berlin", "some-model")
    assert "Never discount." in folder.mission.read_text()
    assert (folder.workspace / "memory/2026-01-02.md").read_text() == "- The gateway takes [secret]."
    assert "USER.md: it is OpenClaw's template" in left
