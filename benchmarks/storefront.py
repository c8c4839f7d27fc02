"""The storefront under a real `solvent run`: static pages, what it adds to an app, a flood, and memory.

    python -m benchmarks.storefront [SECONDS]

The load comes from this process, over kept-alive connections, and the rounds of each pair alternate.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import httpx2

from solvent.rehearsal.services.front import free_port
from solvent.rehearsal.services.model import call
from tests.lab import Lab, eventually, finish
from tests.storefront.shop import BROWSER, DOMAIN, Shop

PAGE = "<!doctype html><h1>Tidy files</h1>" + "<p>We tidy files for small firms.</p>" * 250
BARE = """
import sys, uvicorn
from starlette.staticfiles import StaticFiles
uvicorn.run(StaticFiles(directory=sys.argv[1], html=True), port=int(sys.argv[2]), log_level="error")
"""
APP = """
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

class Server(ThreadingHTTPServer):
    request_queue_size = 512

Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PYTHON = "/usr/bin/python3"


async def _flood(port, site, seconds, connections):
    request = f"GET / HTTP/1.1\r\nHost: {site}.{DOMAIN}\r\nUser-Agent: {BROWSER}\r\n\r\n".encode()
    end = time.monotonic() + seconds

    async def visitor():
        served, writer = 0, None
        while time.monotonic() < end:
            if writer is None:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            served += head.startswith(b"http/1.1 200")
            if b"connection: close" in head:
                writer = writer.close()
        if writer:
            writer.close()
        return served

    return sum(await asyncio.gather(*(visitor() for _ in range(connections)))) / seconds


def rate(port, site, seconds, connections=16):
    return asyncio.run(_flood(port, site, seconds, connections))


def timed(run):
    began = time.perf_counter()
    run()
    return (time.perf_counter() - began) * 1000


def fetch(connection, site):
    connection.request("GET", "/", headers={"host": f"{site}.{DOMAIN}", "user-agent": BROWSER})
    answer = connection.getresponse()
    assert answer.read() and answer.status == 200, answer.status


def latency(port, site, times=200):
    connection = HTTPConnection("127.0.0.1", port)
    return median(timed(lambda: fetch(connection, site)) for _ in range(times))


def await_answer(port):
    while True:
        with suppress(ConnectionError):
            return fetch(HTTPConnection("127.0.0.1", port), "app")
        time.sleep(0.005)


def serve(stack, port, *command):
    env = {**os.environ, "PORT": str(port)}
    process = stack.enter_context(subprocess.Popen(list(map(str, command)), env=env, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    await_answer(port)


def family(pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(each for child in children.split() for each in family(int(child)))]


def memory_mb(pid):
    """Of a process and all beneath it, with shared pages counted once."""
    rows = (row for each in family(pid) for row in Path(f"/proc/{each}/smaps_rollup").read_text().splitlines())
    return sum(int(row.split()[1]) for row in rows if row.startswith("Pss:")) / 1024


def static_pages(shop, seconds):
    with ExitStack() as stack:
        serve(stack, bare := free_port(), sys.executable, "-c", BARE, shop.venture.folder.workspace / "shop", bare)
        rounds = [(rate(shop.port, "shop", seconds), rate(bare, "shop", seconds)) for _ in range(3)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"Static page: {ours:,.0f} a second; bare Starlette {theirs:,.0f}; ratio {ours / theirs:.2f} (goal: 0.5)")


def apps(shop):
    starts, requests = [], []
    for _ in range(5):
        shop.lab.stop(), shop.lab.cli("resume")
        with ExitStack() as stack:
            bare, script = free_port(), shop.venture.folder.workspace / "app/app.py"
            alone = timed(lambda: serve(stack, bare, PYTHON, script))  # noqa: B023
            starts.append(timed(lambda: await_answer(shop.port)) - alone)
            requests.append(latency(shop.port, "app") - latency(bare, "app"))
    print(f"Added to an app's request: {median(requests):.2f} ms (goal: 2)")
    print(f"Added to an app's start: {median(starts):.0f} ms (goal: 500)")


def under_load(shop, room, seconds):
    floods = [threading.Thread(target=rate, args=(shop.port, site, seconds + 3, 64)) for site in ("shop", "app")]
    headers = {"authorization": f"Bearer {shop.lab.json('token')['token']}"}
    with httpx2.Client(base_url=room, headers=headers, trust_env=False) as client:
        for flood in floods:
            flood.start()
        time.sleep(1)
        answers = [timed(lambda: client.get("/api/status").raise_for_status()) for _ in range(10)]
    stop = timed(lambda: shop.lab.spawn("stop").communicate())
    for flood in floods:
        flood.join()
    print(f"Under a flood: the control room {median(answers):.0f} ms; `stop` {stop:.0f} ms (goal: 1,000)")
    shop.lab.cli("resume")


def at_work(shop, daemon):
    measured = []

    def measure(seen):
        await_answer(shop.port)
        assert any("chrom" in Path(f"/proc/{pid}/comm").read_text() for pid in family(daemon.pid))
        measured.append(memory_mb(daemon.pid))
        return finish()

    page = call("act", action="browser.open", args={"url": "file:///workspace/shop/index.html"})
    shop.lab.play(page, measure)
    shop.lab.cli("tell", "Look at the site.")
    eventually(lambda: measured)
    print(f"A shift with the browser, the storefront and an app: {measured[0]:.0f} MB (goal: 1,024)")


def main(seconds=2.0):
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder) / "venture", '[agents.operator]\nschedule = "events"', real_time=True)
        with lab.stack:
            shop = Shop(lab)
            shop.deploy({"index.html": PAGE}), shop.deploy({"app.py": APP}, "app", run=f"{PYTHON} app.py")
            daemon = lab.spawn("run", "--port", 0, "--json")
            room = json.loads(daemon.stdout.readline())["url"]
            shop.wait()
            static_pages(shop, seconds), apps(shop), under_load(shop, room, seconds), at_work(shop, daemon)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
