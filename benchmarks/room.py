"""The control room under `solvent run`: time for each page, the delay of a new event, page weight, and cost at rest.

    python -m benchmarks.aged DIR && python -m benchmarks.room DIR

It adds a token and a few events to the venture.
"""

import json
import os
import re
import subprocess
import sys
import time
from html import unescape
from pathlib import Path
from random import Random
from statistics import median, quantiles

import httpx2

from benchmarks import aged_trade
from solvent.memory.events import SkillUsed
from solvent.owner import tokens
from solvent.runtime.wiring import open_venture

TRIES = 20
REST_S = 30


def pages(venture):
    """Each with a way to vary it, so that no one spot of the log is timed."""
    random, store = Random(1), venture.store

    def any_of(template, most):
        return lambda: template.format(random.randint(1, most))

    head = venture.log.head()[0]
    fixed = [
        *(
            "/",
            "/inbox",
            "/live",
            "/live?topic=problems",
            "/live?agent=builder",
            "/live?topic=interventions",
            "/live?q=never-written",
            "/board",
        ),
        *("/books", "/books?days=365", "/books/profit", "/books/sales", "/evidence", "/evidence/funnel"),
        *("/evidence/decisions", "/evidence/reports", "/evidence/journal", "/api/status"),
        *("/customers", "/customers?group=unanswered", "/customers?q=firm7", "/conversation", "/setup", "/settings"),
        *("/jobs", "/forms", "/mail", "/outcomes", "/rows", "/evidence/readings"),
    ]
    numbered = {f"/{table}/{{}}": store.next_id(table) - 1 for table in ("shifts", "requests", "tasks", "orders")}
    numbered |= {"/customers/person?address=buyer{0}@firm{0}.example": 99}
    numbered |= dict.fromkeys(("/events/{}", "/live?before={}", "/replay?at={}", "/replay/stage?at={}"), head)
    return {path: path.format for path in fixed} | {path: any_of(path, most) for path, most in numbered.items()}


def time_pages(client, venture, process):
    print(f"{'ms':<26}{'first':>7}{'median':>8}{'p95':>7}{'CPU':>7}")
    for name, path in pages(venture).items():
        times, cpu = [], cpu_s(process)
        for _ in range(TRIES + 1):
            began = time.perf_counter()
            client.get(path()).raise_for_status()
            times.append((time.perf_counter() - began) * 1000)
        first, *rest = times
        each = (cpu_s(process) - cpu) * 1000 / len(times)
        print(f"{name:<26}{first:>7.0f}{median(rest):>8.0f}{quantiles(rest, n=20)[-1]:>7.0f}{each:>7.0f}")


def time_searches(client):
    """As the page's script does it: piece by piece, until there is something to show or no log is left."""
    for words in ("kowalski", "vat", "anna@firm.example", "venture.launched", "grep rent", "qz"):
        began, reply = time.perf_counter(), client.get("/live", params={"q": words})
        while '<li data-seq="' not in reply.text and (more := re.search('data-rows="([^"]+)"', reply.text)):
            reply = client.get(unescape(more[1]))
        print(f"A search of the whole log for {words!r}: {time.perf_counter() - began:.2f} s")


def weigh(client):
    page = client.get("/")
    parts = [page, *(client.get(path) for path in re.findall(r'"(/static/[^"]+)"', page.text))]
    sent, whole = sum(part.num_bytes_downloaded for part in parts), sum(len(part.content) for part in parts)
    print(f"First page, with its style and script: {sent / 1000:.0f} KB sent, {whole / 1000:.0f} KB unpacked")


def time_events(client, venture):
    """From before the commit in this process until the rendered row arrives."""
    delays, random = [], Random(1)
    with client.stream("GET", f"/stream?after={venture.log.head()[0]}") as stream:
        lines = stream.iter_lines()
        for _ in range(TRIES):
            time.sleep(random.random() / 5)
            began, seq = time.perf_counter(), venture.log.append(SkillUsed(), body="timing")
            next(line for line in lines if f"/events/{seq}" in line)
            delays.append((time.perf_counter() - began) * 1000)
    print(f"A new event arrives in {median(delays):.0f} ms at the median, and {max(delays):.0f} ms at worst")


def cpu_s(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def rest(process, when):
    time.sleep(5)
    before = cpu_s(process)
    time.sleep(REST_S)
    pss = int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text(), re.M)[1])
    print(f"At rest {when}: {pss / 1024:.0f} MiB PSS, {(cpu_s(process) - before) / REST_S:.2%} of a core")


def main(root):
    command = [sys.executable, "-m", "solvent", "-C", root, "run", "--port", "0", "--no-worker", "--json"]
    with open_venture(Path(root)) as venture, subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            address = json.loads(process.stdout.readline())["url"]
            headers = {"authorization": f"Bearer {tokens.issue(venture, 'owner')}"}
            print(f"{venture.log.head()[0]:,} events")
            rest(process, "before any visit")
            with httpx2.Client(base_url=address, headers=headers, timeout=60) as client:
                time_pages(client, venture, process)
                time_searches(client)
                weigh(client)
                time_events(client, venture)
            rest(process, "after every page")
        finally:
            process.terminate()


if __name__ == "__main__":
    with aged_trade.served(Path(sys.argv[1])):
        main(sys.argv[1])
