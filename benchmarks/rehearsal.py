"""Times the demo, and compares the stand-in operators.

python -m benchmarks.rehearsal year [DAYS]          CPU time and memory for each 30 days, then `verify`
python -m benchmarks.rehearsal operators [SEEDS]    30 days of each operator in each market
"""

import resource
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from solvent.core import money
from solvent.owner import verify
from solvent.rehearsal import comparison, demo, results
from solvent.rehearsal.market.world import World
from solvent.rehearsal.operators import careless, diligent

OPERATORS = {"diligent": diligent.shift, "spamming": careless.spamming, "idle": careless.idle}
SLOTS_IN_30_DAYS = 180


def cpu_s():
    sandboxes = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + sandboxes.ru_utime + sandboxes.ru_stime


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def year(days=365):
    with TemporaryDirectory() as folder, demo.stage(Path(folder), 1) as stage:
        before, events = cpu_s(), 0
        for hours in World(stage, stage.seed).hours(days):
            if hours % (30 * 24) == 0:
                now, head = cpu_s(), stage.venture.log.head()[0]
                figures = f"{now - before:5.1f} s of CPU, {head - events:5} events, {resident_mib():4.0f} MiB"
                print(f"to day {hours // 24:3}: {figures}", flush=True)
                before, events = now, head
        result = results.read(stage)
        print(f"{result.shifts} shifts, {result.sales} sales, {result.phase}")
        print(verify.faults(stage.venture) or "verify passes")


def month(operator, seed):
    with TemporaryDirectory() as folder, demo.stage(Path(folder), seed, operator) as stage:
        list(World(stage, stage.seed).hours(30))
        return results.read(stage)


def operators(seeds=10):
    compared = {name: [] for name in OPERATORS}
    for seed in range(1, seeds + 1):
        for name, operator in OPERATORS.items():
            compared[name].append(month(operator, seed))
        profits = (f"{name} {money.show(runs[-1].profit, 'USD')}" for name, runs in compared.items())
        print(f"Seed {seed}: {', '.join(profits)}", flush=True)
    print("\n".join(comparison.table(compared, lambda amount: money.show(amount, "USD"))))
    markets = zip(*compared.values(), strict=True)
    wins = sum(best.profit > max(other.profit for other in others) for best, *others in markets)
    idle = compared["idle"]
    share = median(run.shifts for run in idle) / SLOTS_IN_30_DAYS
    print(f"Diligent beat both in {wins} of {seeds} markets.")
    print(f"Idle was paused in {sum(run.phase == 'paused' for run in idle)}, having worked {share:.1%} of its slots.")


if __name__ == "__main__":
    {"year": year, "operators": operators}[sys.argv[1]](*map(int, sys.argv[2:]))
