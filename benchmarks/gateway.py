"""What the gateway adds to a 50 KB call, and to a shift that does not use it.

    python -m benchmarks.gateway [--calls N]

The calls go to a scripted model on loopback: straight from this process, and then from inside a real sandbox.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from solvent.rehearsal.services.model import text
from solvent.sandbox.bubblewrap import interpreter
from tests.lab import Lab, finish, shell

PATHS = {"openai-chat": "/v1/chat/completions", "openai-responses": "/v1/responses", "anthropic": "/v1/messages"}
CLIENT = """
import http.client, json, statistics, sys, time
address, path, calls = sys.argv[1:]
server, times = http.client.HTTPConnection(address), []
for call in range(int(calls)):
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"{call} " + "word " * 393} for n in range(25)]
    field, cap = ("input", "max_output_tokens") if "responses" in path else ("messages", "max_tokens")
    body = json.dumps({"model": "scripted", field: turns, cap: 1000, "stream": True}).encode()
    began = time.perf_counter()
    server.request("POST", path, body)
    answer = server.getresponse()
    assert answer.read() and answer.status == 200 and len(body) >= 50_000
    times.append(time.perf_counter() - began)
print(statistics.median(times) * 1000)
"""
IMPORTS = """
import sys
from solvent.cli.main import main
try:
    main()
finally:
    print([name for name in sys.modules if name.startswith("solvent.models.gateway")])
"""


def a_call(root, api, calls):
    lab = Lab(root, f'models.main.api = "{api}"', real_time=True)
    with lab.stack:
        (client := lab.venture.folder.workspace / "client.py").write_text(CLIENT)
        command = " ".join(interpreter("client.py", "localhost:3129", PATHS[api], str(calls), "> ms"))
        lab.model.script = lambda seen: text("Hi") if not seen.tools else finish() if seen.step else shell(command)
        straight = [sys.executable, client, lab.model.url.removeprefix("http://"), PATHS[api], str(calls)]
        direct_ms = float(subprocess.check_output(straight))
        lab.wake()
        through_ms = float(client.with_name("ms").read_text())
    return {"direct_ms": round(direct_ms, 1), "added_ms": round(through_ms - direct_ms, 1)}


def an_unused_gateway(root, shifts=20):
    lab, times = Lab(root, real_time=True), {"with_ms": [], "without_ms": []}
    with lab.stack:
        for number in range(shifts):
            for name, taken in times.items():
                with (
                    patch("solvent.shift.sandboxes.Gateway", lambda *_: None)
                    if name == "without_ms"
                    else patch.dict({})
                ):
                    began = time.perf_counter()
                    lab.wake(shell(f"echo {name} {number} > note"), finish(f"{name} {number}"))
                    taken.append(time.perf_counter() - began)
        printed = subprocess.check_output([sys.executable, "-c", IMPORTS, "-C", root, "wake"], text=True)
    medians = {name: round(median(taken) * 1000, 1) for name, taken in times.items()}
    return {**medians, "imports": printed.splitlines()[-1]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=150)
    calls = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as folder:
        figures = {api: a_call(Path(folder, api), api, calls) for api in PATHS}
        figures["a shift that does not use it"] = an_unused_gateway(Path(folder, "unused"))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
