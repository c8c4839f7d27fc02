"""What the first release stored opens whole, verifies and carries on. `make_format_1.py` made the archives."""

import json
import re
import subprocess
import tarfile
from datetime import datetime
from pathlib import Path

import pytest

from solvent.core.events import Payload
from solvent.rehearsal.services.cloudflare import CloudflareService
from solvent.rehearsal.services.github import GithubService
from solvent.rehearsal.services.mail import MailService
from solvent.rehearsal.services.search import SearchService
from solvent.rehearsal.services.stripe import StripeService
from solvent.rehearsal.services.telegram import TelegramService
from tests.lab import Lab, finish
from tests.postgres import Postgres

ARCHIVES = Path(__file__).with_name("format-1")


class Released(Lab):
    """A lab on a stored venture, whose settings now name new stand-ins in place of the old ones."""

    def __init__(self, scratch, database, from_backup):
        super().__init__(scratch / "unused")
        with tarfile.open(ARCHIVES / f"{database}.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        self.facts = json.loads((scratch / "facts.json").read_text())
        self.clock.advance(datetime.fromisoformat(self.facts["now"]) - self.clock.now())
        self.root = scratch / ("restored" if from_backup else "venture")
        if from_backup:
            self.cli("restore", scratch / "backup.age", self.root)
        elif database == "postgres":
            url = self.stack.enter_context(Postgres()).url
            subprocess.run(["psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", scratch / "dump.sql", url], check=True)
            self.replace(".env", r"postgresql://\S+", url)
        self.connect(scratch)
        self.venture = self.open()

    def replace(self, name, pattern, text):
        (self.root / name).write_text(re.sub(pattern, text, (self.root / name).read_text()))

    def connect(self, scratch):
        enter = self.stack.enter_context
        self.post, self.cloudflare = enter(MailService(self.clock)), enter(CloudflareService())
        self.github = enter(GithubService(scratch / "git"))
        services = {
            "models": self.model,
            "cloudflare": self.cloudflare,
            "github": self.github,
            "search": enter(SearchService(lambda query: [])),
            "stripe": enter(StripeService(self.clock)),
            "telegram": enter(TelegramService("123456:test-token-of-the-bot", self.clock)),
        }
        for table, service in services.items():
            for _ in range(2):  # Cloudflare has two addresses
                self.replace(
                    "solvent.toml", rf"(?m)^({table} = .*)(?!{service.url})http://[\d.:]+", rf"\1{service.url}"
                )
        self.replace("solvent.toml", r"smtp://[\d.:]+", self.post.smtp_url)
        self.replace("solvent.toml", r'imap://[\d.:]+", password = "\w+', self.post.imap_url)


def holds_all(now, before):
    """Later versions may add keys."""
    if isinstance(before, dict):
        return all(holds_all(now[key], value) for key, value in before.items() if key != "card")
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds_all, now, before))
    return now == before


@pytest.fixture(params=["sqlite", "postgres"])
def open_released(request, tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVENT_PASSPHRASE", "released")
    labs = []
    yield lambda from_backup: labs.append(Released(tmp_path, request.param, from_backup)) or labs[0]
    for lab in labs:
        lab.stack.close()


def assert_whole(lab, views):
    seq, digest = lab.facts["head"]
    assert lab.venture.log.event(seq).hash == digest and lab.cli("verify").exit_code == 0
    for view in views:
        assert holds_all(lab.json(*view.split()), lab.facts["shown"][view]), view
    events = lab.events()
    assert [event.kind for event in events if lab.venture.declaration(event.kind) is Payload] == []
    assert all(event.payload.stored().keys() == event.data.keys() for event in events)
    assert "Eleven broken links" in lab.cli("log", "--last", 1000).stdout


def approve_all(lab):
    for request in lab.json("requests"):
        lab.cli("approve", request["id"], *filter(None, [request["amount"]]))


def test_a_venture_opens_verifies_and_carries_on(open_released):
    lab = open_released(from_backup=False)
    assert_whole(lab, lab.facts["shown"])

    worked = lab.wake(finish())
    assert (worked.outcome, worked.steps) == ("finished", 7) and "Outcome unknown" in lab.model.seen[0].last
    assert (lab.root / "workspace/effects").read_text() == "once\n"

    approve_all(lab)
    assert [(sent.to, sent.attachments) for sent in lab.post.sent] == [
        ("bo@works.example", {"sample.csv": b"page,fix\n"})
    ]
    assert "sitemap-check" in lab.cloudflare.workers
    assert "Sitemap check" in lab.github.git("rehearsal/sitemap-check", "show", "main:index.html")
    assert lab.json("books")["capital"] == "105" and lab.cli("verify").exit_code == 0

    lab.cli("checkpoints", "rollback", 2)
    assert not (lab.root / "workspace/shop").exists() and (lab.root / "workspace/site/index.html").exists()


def test_a_backup_restores_verifies_and_carries_on(open_released):
    lab = open_released(from_backup=True)
    assert_whole(lab, ("orders", "mail list", "claims", "task list"))
    assert lab.json("status")["state"] == "stopped" and lab.json("books")["capital"] == "100"

    lab.cli("resume", "--balance", lab.facts["shown"]["books"]["available"])
    assert lab.wake(finish()).outcome == "finished" and lab.post.sent == []
    assert lab.cli("verify").exit_code == 0
