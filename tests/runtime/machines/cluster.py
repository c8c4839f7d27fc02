"""Three workers, each in a network namespace of its own. One is killed, and one is cut off from PostgreSQL alone."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

from solvent.owner import verify
from solvent.rehearsal.services.server import Service
from solvent.venture import shifts
from tests.lab import Lab, eventually, finish, shell
from tests.postgres import Postgres

AGENTS = ("a", "b", "c")
NETWORKS = {"db": "10.9.0", "model": "10.9.1"}
"""Both exist only inside this scenario's own namespace."""


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def start_worker(lab, number):
    cables = [f"ip addr add {net}.{number + 10}/24 dev {name}; ip link set {name} up" for name, net in NETWORKS.items()]
    script = f'echo; read cabled; ip link set lo up; {"; ".join(cables)}; exec "$@"'
    command = [sys.executable, "-m", "solvent", "-C", lab.root, "worker", "--shifts", "1"]
    worker = subprocess.Popen(["unshare", "--net", "sh", "-c", script, "sh", *command], stdin=-1, stdout=-1)
    worker.stdout.readline()
    for name in NETWORKS:
        ip(f"link add {name}{number} type veth peer name {name} netns {worker.pid}")
        ip(f"link set {name}{number} master {name} up")
    worker.stdin.close()
    return worker


def script(seen):
    agent = re.search(r"You are (\w+),", seen.system)[1]
    wait = "; until [ -e go ]; do sleep 0.1; done" if seen.step == 1 else ""
    return shell(f"echo {agent}{seen.step} >> effects{wait}") if seen.step < 3 else finish()


def main(folder):
    for name, net in NETWORKS.items():
        # Left to itself a bridge takes the lowest address of its ports, and losing that port cuts off the others.
        ip(f"link add {name} address 02:00:00:00:00:01 type bridge")
        ip(f"addr add {net}.1/24 dev {name}", f"link set {name} up")
    Service.host = f"{NETWORKS['model']}.1"
    with Postgres(f"{NETWORKS['db']}.1") as server:
        lab = Lab(folder / "venture", "".join(f"[agents.{a}]\n" for a in AGENTS), real_time=True, database=server.url)
        lab.model.script = script
        effects = lab.root / "workspace/effects"
        effects.touch()
        lab.spawn("run", "--port", 0, "--no-worker", "--json").stdout.readline()
        workers = [start_worker(lab, number) for number in range(3)]
        eventually(lambda: len(effects.read_text().split()) == 6)

        workers[0].kill()
        ip("link set db1 nomaster")
        failed_at = time.time()
        (lab.root / "workspace/go").touch()
        eventually(lambda: not shifts.all_open(lab.venture))
        cut_off_exit = eventually(workers[1].poll)
        report = {
            "effects": sorted(effects.read_text().split()),
            "outcomes": [shift.outcome for agent in AGENTS for shift in shifts.ended(lab.venture, agent, 9)],
            "model_calls": lab.model.count,
            "unbooked": lab.model.billed.prompt * 3 + lab.model.billed.output * 15 - lab.spent(),
            "takeover_s": [round(event.at.timestamp() - failed_at, 1) for event in lab.events("shift.resumed")],
            "cut_off_exit": cut_off_exit,
            "unconfirmed": [name.split("-")[-2] for name in lab.json("stop")["unconfirmed_workers"]],
            "lost_workers": [str(worker.pid) for worker in workers[:2]],
            "faults": verify.faults(lab.venture),
        }
        print(json.dumps(report))
        workers[2].kill()
        lab.stack.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
