"""Many ventures on one daemon, and shifts a second over PostgreSQL.

python -m benchmarks.machines [ventures] [workers]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from solvent.ops import new_venture
from solvent.rehearsal.services.model import ModelService
from solvent.runtime.wiring import open_venture
from solvent.venture import shifts
from tests.lab import Lab, eventually, finish, shell
from tests.postgres import Postgres

WAITING = "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
SOLVENT = [sys.executable, "-m", "solvent"]


def script(seen):
    return shell(f"touch file-{seen.number}") if seen.step < 2 else finish()


def family(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [pid, *(member for child in children for member in family(child))]


def pss_mb(pid):
    rows = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(row.split()[1]) for row in rows if row.startswith("Pss:")) / 1000


def cpu_s(pid):
    """With the children that it has reaped, such as sandboxes."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15])) / os.sysconf(
        "SC_CLK_TCK"
    )


def start(stack, *args):
    process = stack.enter_context(subprocess.Popen([*SOLVENT, *map(str, args)], stdout=subprocess.PIPE))
    stack.callback(process.terminate)
    return process


def ventures(folder, count=200):
    with ExitStack() as stack:
        model = stack.enter_context(ModelService(script))
        settings = f'[money]\nbudget = 100\n[models.main]\nname = "m"\nbase_url = "{model.url}/v1"\n'
        settings += 'price = { input = 3, output = 15 }\n[memory]\nmodel = "none"\n'
        roots = [new_venture.create(folder / f"v{number}", settings, "Sell.").root for number in range(count)]
        daemon, peak = start(stack, "run", *roots, "--port", 0, "--json"), 0
        while model.count < 3 * count or len(family(daemon.pid)) > 1:
            time.sleep(0.5)
            try:
                peak = max(peak, sum(map(pss_mb, family(daemon.pid))))
            except OSError:  # a sandbox ended meanwhile
                continue
        before = cpu_s(daemon.pid)
        time.sleep(20)
        idle = f"{pss_mb(daemon.pid):.0f} MB and {(cpu_s(daemon.pid) - before) * 5:.1f}% of a core at rest"
        with open_venture(roots[-1]) as last:
            assert shifts.ended(last, "operator", 1)[0].outcome == "finished"
        print(f"{count} ventures: {idle}; {peak:.0f} MB at most, with the worker, while all worked their first shift")


def workers(folder):
    for count in (1, 2, 3):
        with Postgres(durable=True) as server, ExitStack() as stack:
            throughput(stack, folder / f"w{count}", server.url, count)


def throughput(stack, root, url, count, agents=120):
    lab = Lab(root, "".join(f"[agents.a{number}]\n" for number in range(agents)), real_time=True, database=url)
    stack.callback(lab.stack.close)
    lab.model.script = script
    pool = [start(stack, "-C", root, "worker") for _ in range(count)]
    start(stack, "-C", root, "run", "--port", 0, "--json", "--no-worker")

    queued = []

    def reading_at(ended):
        queued.clear()
        eventually(
            lambda: queued.append(lab.venture.store.value(WAITING)) or len(lab.events("shift.ended")) >= ended, 300
        )
        return time.monotonic(), len(lab.events("shift.ended")), sum(cpu_s(p.pid) for p in pool), busy_s()

    warm, done = reading_at(agents // 4), reading_at(agents)  # by the first, each worker has loaded the model's SDK
    seconds, worked, own, machine = (after - before for before, after in zip(warm, done, strict=True))
    cores = f"the workers use {own / seconds:.2f} cores, and the machine {machine / seconds:.2f} of {os.cpu_count()}"
    print(f"{count} workers: {worked / seconds:.1f} three-step shifts a second; {cores}")
    print(f"  On average {sum(queued) / len(queued):.1f} sessions were waiting for the venture's write lock.")


def busy_s():
    user, nice, system, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("ventures", "workers"):
        with tempfile.TemporaryDirectory() as scratch:
            {"ventures": ventures, "workers": workers}[name](Path(scratch))
