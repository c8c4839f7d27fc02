"""Makes the archives in `format-1/`. It needs the first release's code, so run it in a checkout of bcf8271:

PYTHONPATH=. SOLVENT_PASSPHRASE=released python make_format_1.py OUTPUT_FOLDER
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

from solvent.runtime.backup import passphrase
from tests.mail.office import ANN, PITCH

from solvent.rehearsal.services.model import call
from tests.lab import Lab, act, eventually, finish, shell
from tests.postgres import Postgres
from tests.product.test_business import World

VIEWS = ("books", "orders", "requests", "mail list", "claims", "task list")
LEFT_OUT = ("before-postgres.db", ".sandbox", "authority.pem")
WAKE = """
import sys
from datetime import datetime
from pathlib import Path
from solvent.core.clock import VirtualClock
from solvent.runtime.wiring import open_venture
from solvent.shift.work import wake
wake(open_venture(Path(sys.argv[1]), VirtualClock(datetime.fromisoformat(sys.argv[2]))), "operator")
"""


class WithoutMcp(Lab):
    """An MCP server's command would put this machine's paths in the archives."""

    def edit(self, settings):
        if not settings.startswith("[mcp"):
            super().edit(settings)


def sell(lab, world):
    lab.wake(
        call("write", path="site/index.html", content="<h1>Link check</h1><p>A list of broken links, with fixes."),
        act("site.deploy", name="link-check", path="site"),
        act("repo.push", name="link-check", path="site"),
        act("pay.link", name="Broken link report", amount=9),
        act("mail.send", to=ANN, subject="Eleven broken links", body=PITCH),
        act("claim", statement="I wrote site/index.html", evidence="file:site/index.html"),
        finish(),
    )
    for request in lab.json("requests"):
        lab.cli("approve", request["id"])
    world.post.deliver(world.post.reply(world.post.sent[0], "Yes please, I am paying now."))
    world.stripe.pay(world.stripe.links[0]["url"], ANN)
    lab.cli("task", "add", "Check the sitemap", "--for", "operator")
    lab.pass_time(minutes=20)
    lab.clock.advance(timedelta(hours=20))
    lab.tick()


def leave_work_open(lab):
    lab.play(
        shell("echo page,fix > sample.csv; mkdir shop; echo '<h1>Sitemap check</h1>' > shop/index.html"),
        act("mail.send", to="bo@works.example", subject="A sample", body="Here is one.", attachments=["sample.csv"]),
        act("site.deploy", name="sitemap-check", path="shop"),
        act("repo.push", name="sitemap-check", path="shop"),
        act("request.funds", amount=5, purpose="A domain"),
        shell("echo once >> effects; sleep 600"),
    )
    worker = subprocess.Popen([sys.executable, "-c", WAKE, lab.root, lab.clock.now().isoformat()])
    eventually((lab.root / "workspace/effects").exists)
    worker.kill()
    worker.wait()


def make(output, name, url):
    scratch = Path(tempfile.mkdtemp())
    lab = WithoutMcp(scratch / "venture", "[money]\nceiling = 200", database=url)
    with lab.stack:
        sell(lab, World(lab, scratch))
        leave_work_open(lab)
        shown = {view: lab.json(*view.split()) for view in VIEWS}
        facts = {"now": lab.clock.now().isoformat(), "shown": shown, "head": lab.venture.log.head()}
        (scratch / "facts.json").write_text(json.dumps(facts))
        lab.cli("backup", scratch / "backup.age")
    if url:
        subprocess.run(["pg_dump", "--no-owner", "--inserts", "--file", scratch / "dump.sql", url], check=True)
    with tarfile.open(output / f"{name}.tar.xz", "w:xz") as archive:
        for path in sorted(scratch.iterdir()):
            if path.name != "git":
                archive.add(path, path.name, filter=lambda it: None if it.name.endswith(LEFT_OUT) else it)


if __name__ == "__main__":
    passphrase.WORK = 10
    make(Path(sys.argv[1]), "sqlite", None)
    with Postgres() as server:
        make(Path(sys.argv[1]), "postgres", server.url)
