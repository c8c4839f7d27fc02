"""The built wheel, installed outside the checkout, against a real llama.cpp server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from solvent.rehearsal.services.front import free_port
from tests.lab import eventually

CHECKOUT = Path(__file__).parents[2]
SETTINGS = """
[money]
budget = 30
[models.main]
name = "small"
base_url = "{url}/v1"
max_output_tokens = 256
context_tokens = 4096
price = {{ input = 3, cache_read = 1, output = 15 }}
[agents.operator]
max_steps = 3
[memory]
model = "none"
"""


@pytest.mark.large
def test_the_books_match_a_real_servers_token_counts(tmp_path):
    """LLAMA_SERVER is the command that starts llama.cpp's server with a model, such as `llama-server -m m.gguf`."""
    uv = CHECKOUT / ".tools/uv/bin/uv"
    subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path, CHECKOUT], check=True)
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, tmp_path / "env"], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", tmp_path / "env", *tmp_path.glob("*.whl")], check=True)

    def solvent(*args):
        done = subprocess.run([tmp_path / "env/bin/solvent", *args], cwd=tmp_path, stdout=subprocess.PIPE, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = f"exec {os.environ['LLAMA_SERVER']} --host 127.0.0.1 --port {port} --jinja -c 4096 -np 1 --metrics"
    client = httpx2.Client(base_url=url, trust_env=False, transport=httpx2.HTTPTransport(retries=8))
    with subprocess.Popen(command, shell=True, stderr=subprocess.DEVNULL) as server, client:
        try:
            eventually(lambda: client.get("/health").status_code == 200)
            solvent("init", ".", "--yes", "--json")
            (tmp_path / "solvent.toml").write_text(SETTINGS.format(url=url))
            (woken,) = solvent("wake", "--json")
            counted = dict(re.findall(r"^llamacpp:(\w+) (\S+)$", client.get("/metrics").text, re.MULTILINE))
        finally:
            server.kill()

    used = [event["data"]["tokens"] for event in solvent("log", "--json") if event["kind"] == "model.done"]
    fresh, cached, output = (sum(tokens[kind] for tokens in used) for kind in ("input", "cache_read", "output"))
    assert len(used) == woken["steps"] > 0
    assert (fresh, output) == (float(counted["prompt_tokens_total"]), float(counted["tokens_predicted_total"]))
    assert round(float(woken["cost"]) * 1e6) == fresh * 3 + cached + output * 15
    assert solvent("status", "--json")[0]["money"]["spent"] == woken["cost"] and solvent("verify", "--json")[0]["ok"]
