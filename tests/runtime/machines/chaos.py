"""Kills the daemon and the worker at seeded random points, with a full disk and a lost database among the faults."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from solvent.books import funds
from solvent.core.clock import Clock
from solvent.core.errors import SolventError
from solvent.gate import requests
from solvent.owner import commands, verify
from solvent.rehearsal.services.mail import MailService
from solvent.venture import shifts
from tests.lab import Lab, act, eventually, finish, shell
from tests.postgres import Postgres

SETTINGS = """
[money]
budget = 500
ceiling = 1000
daily_limit = 1000
[models.main]
daily_calls = 100000
daily_tokens = 1000000000
[stalls]
observe_only = true
[policy]
"mail.send" = "allow"
[seller]
name = "Test shop"
address = "1 Test Street"
email = "hello@shop.example"
[mail]
address = "hello@shop.example"
smtp = "{smtp}"
daily_cap = 100000
"""


class Chaos:
    def __init__(self, lab, server, seed):
        self.lab, self.server, self.dice = lab, server, random.Random(seed)
        self.daemon, self.told, self.funded = None, [], 0
        self.errors = (lab.root.parent.parent / "daemon.log").open("w")

    def script(self, seen):
        """Every effect has a number of its own, so one that happens twice can only be Solvent's doing."""
        dice = random.Random(seen.number)
        words = " ".join("".join(dice.choices("abcdefgh", k=7)) for _ in range(30))
        if seen.step >= 12:
            return finish()
        if seen.step % 3 == 2:
            return act("mail.send", to=f"buyer@firm{seen.number}.example", subject=words[:20], body=words)
        return shell(f"echo {seen.number} >> effects; echo {words}; sleep 0.0{seen.number % 4}")

    def keep_busy(self):
        """Returns once the model has been asked again. What the owner is told has worked must survive."""
        calls = self.lab.model.count

        def asked_again():
            if self.daemon is None or self.daemon.poll() is not None:
                command = [sys.executable, "-m", "solvent", "-C", self.lab.root, "run", "--port", "0", "--json"]
                self.daemon = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=self.errors)
            with suppress(SolventError):
                if self.lab.venture.launched_at and not shifts.all_open(self.lab.venture):
                    self.owner_acts()
                    time.sleep(0.5)
            return self.lab.model.count > calls

        eventually(asked_again, 180)

    def owner_acts(self):
        text = f"Message {len(self.told)} {self.dice.random()}"
        commands.tell(self.lab.venture, text)
        self.told.append(text)
        commands.fund(self.lab.venture, 10_000)
        self.funded += 10_000
        for request in requests.pending(self.lab.venture):
            commands.approve(self.lab.venture, request.id)

    def kill(self, whom):
        children = Path(f"/proc/{self.daemon.pid}/task/{self.daemon.pid}/children").read_text().split()
        for pid in map(int, children) if whom != "daemon" else ():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if whom != "worker":
            self.daemon.kill()
            self.daemon.wait()

    def fill_disk(self):
        filler = self.lab.root.parent / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        return filler.unlink

    def lose_database(self):
        self.server.crash()
        return self.server.start

    def strike(self, number):
        self.keep_busy()
        time.sleep(self.dice.uniform(0, 0.25))
        mend = None
        if number % 10 == 1:
            mend = self.lose_database() if self.server and number % 20 == 1 else self.fill_disk()
            time.sleep(self.dice.uniform(0.2, 1.5))
            with suppress(SolventError, OSError):
                self.owner_acts()
        if mend is None or self.dice.random() < 0.5:
            self.kill(self.dice.choice(["daemon", "worker", "worker", "both"]))
        if mend:
            mend()


def main(folder, database, points, seed):
    disk = folder / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=450m", "tmpfs", disk], check=True)
    with ExitStack() as stack:
        server = stack.enter_context(Postgres(durable=True)) if database == "postgres" else None
        mail = stack.enter_context(MailService(Clock()))
        lab = Lab(disk / "venture", SETTINGS.format(smtp=mail.smtp_url), real_time=True, database=server and server.url)
        chaos = Chaos(lab, server, seed)
        lab.model.script = chaos.script
        for number in range(points):
            chaos.strike(number)
        chaos.keep_busy()
        eventually(lambda: not shifts.all_open(lab.venture))
        chaos.kill("both")

        venture, logged = lab.venture, {lab.venture.log.body(event.body) for event in lab.events("owner.told")}
        ran = Counter((lab.root / "workspace/effects").read_text().split())
        sent = Counter(message.to for message in mail.sent)
        now = funds.position(venture)
        report = {
            "resumes": len(lab.events("shift.resumed")),
            "commands": len(ran),
            "mails": len(sent),
            "repeated": [name for name, times in (ran + sent).items() if times > 1],
            "lost": [text for text in chaos.told if text not in logged],
            "lost_capital": max(500_000_000 + chaos.funded - now.capital, 0),
            "unbooked": max(lab.model.billed.prompt * 3 + lab.model.billed.output * 15 - now.spent - now.held, 0),
            "overspent": max(-now.available, 0),
            "faults": verify.faults(venture),
        }
        print(json.dumps(report))
        lab.stack.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
