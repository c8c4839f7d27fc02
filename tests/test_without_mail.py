"""A feature is one folder: with mail's folder and its line in the wiring deleted, the product still runs."""

import copy
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import solvent
from tests.lab import Lab
from tests.ops.backup.archives import PASSPHRASE, backed_up, restored, traces
from tests.room.room import Room, links

SOURCE = Path(solvent.__file__).parent
NOT_IMPORTED = {"rehearsal", "story", "inside", "__main__"}
"""Rehearsals, whose story `demo` prints, need mail. The rest are scripts."""
ANN = "ann@firm.example"


def test_the_product_runs_without_mail(make_lab, tmp_path):
    from solvent.rehearsal.services.mail import MailService
    from tests.connectors.mail.office import SELLER, Office

    lab = make_lab(SELLER)
    post = lab.stack.enter_context(MailService(lab.clock))
    lab.edit(f'mail = {{ address = "{post.address}", smtp = "{post.smtp_url}", imap = "{post.imap_url}" }}')
    office = Office(lab.launch(), post)
    office.receive(post.reply(office.send_approved(), "Yes please."))
    assert office.send("bob@other.example").state == "waiting"
    del lab.tables["mail"]
    lab.edit("")

    source = shutil.copytree(SOURCE, tmp_path / "source" / "solvent")
    shutil.rmtree(source / "connectors" / "mail")
    wiring = source / "runtime" / "wiring.py"
    wiring.write_text("".join(row for row in wiring.read_text().splitlines(True) if "connectors.mail" not in row))
    done = subprocess.run(
        [sys.executable, "-m", "tests.test_without_mail", tmp_path, lab.root],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "PYTHONPATH": str(source.parent), "SOLVENT_PASSPHRASE": PASSPHRASE},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def use(lab):
    lab.venture = lab.open()
    for command in ("--help", "wake", "status", "log", "report", "observe", "verify"):
        assert lab.cli(command).exit_code == 0, command
    assert "model" in lab.cli("doctor").stdout
    room = Room(lab)
    paths = {link for start in ("/", "/inbox", "/live") for link in links(room.page(start))} - {"/sign-in"}
    assert len(paths) > 5 and all(map(room.page, paths))
    assert lab.cli("erase", ANN).exit_code == 0
    assert restored(lab, backed_up(lab)).report["events"]


def main(scratch, had_mail):
    """Runs in a process of its own, on the copy of the source."""
    assert not (SOURCE / "connectors" / "mail").exists()
    for path in SOURCE.rglob("*.py"):
        parts = path.relative_to(SOURCE.parent).with_suffix("").parts
        if not NOT_IMPORTED & set(parts):
            import_module(".".join(parts).removesuffix(".__init__"))
    import_module("solvent.ops.backup.passphrase").WORK = 10

    new = Lab(scratch / "new" / "venture")
    with new.stack:
        assert new.cli("init", scratch / "made", "--yes").exit_code == 0
        use(new)
        old = copy.copy(new)
        old.root = had_mail
        assert traces(had_mail, ANN) and "Mail received" in old.cli("log").stdout
        use(old)
        assert not traces(had_mail, ANN)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
