"""Codex, Claude Code and OpenCode themselves, with a fresh home and no network but loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.large
PACKAGES = ("@openai/codex@0.177.4", "@anthropic-ai/claude-code@2.1.358", "opencode-ai@1.19.5")
WALLS = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """CODING_AGENTS names a folder with the three commands. Otherwise they come from npm."""
    if folder := os.environ.get("CODING_AGENTS"):
        return folder
    prefix = tmp_path_factory.mktemp("programs")
    subprocess.run(["npm", "install", "--global", "--ignore-scripts", "--prefix", prefix, *PACKAGES], check=True)
    return prefix / "bin"


@pytest.mark.parametrize(
    "harness",
    [
        "codex openai-responses gpt-6.2-sol",
        "codex openai-responses unknown-to-codex",
        "claude-code anthropic claude-sonnet-5-6",
        "opencode anthropic claude-sonnet-5-6",
        "opencode openai-responses gpt-6.2-sol",
        "opencode openai-chat deepseek-flash",
    ],
)
def test_a_real_program_is_held_to_the_same_rules(programs, harness, tmp_path):
    env = {"PATH": f"{programs}:{os.environ['PATH']}:/usr/sbin", "HOME": str(tmp_path), "REAL_HARNESS": harness}
    tests = [sys.executable, "-m", "pytest", "-qs", "--tb=short", Path(__file__).with_name("test_shifts.py")]
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *tests, f"--basetemp={tmp_path}/tests"]
    assert subprocess.run([*WALLS, *inside], env=env, cwd=Path(__file__).parents[3]).returncode == 0
