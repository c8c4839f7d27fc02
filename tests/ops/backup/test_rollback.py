import hashlib
import json
import os
import shutil
import zlib

import pytest

from solvent.memory import checkpoints
from solvent.venture import agent_memory
from tests.connectors.mail.office import ANN
from tests.ops.backup.archives import backed_up, restored

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
ODD = os.fsdecode(b"caf\xe9.txt")


@pytest.fixture
def top(lab):
    return lab.launch().venture.folder.workspace


def put(top, files):
    for path, text in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text(text)


def take(lab):
    return agent_memory.checkpoints(lab.venture).take(lab.venture.now(), "a test").number


def state(top):
    def held(path):
        return path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return {str(path.relative_to(top)): (path.lstat().st_mode, held(path)) for path in top.rglob("*")}


def furnish(top):
    names = ("clients/target/a.md", "docs/build/b", "dist/c", "venv/d", "x/node_modules/e", "site/.git/HEAD", ODD)
    put(top, dict.fromkeys((*names, "app/pyvenv.cfg", "app/main.py", "fake/CACHEDIR.TAG", "shut/key"), "work"))
    (top / "empty/inner").mkdir(parents=True)
    (top / "link").symlink_to("docs/build")
    (top / "shut/key").chmod(0o600)
    (top / "docs").chmod(0o750)


def test_all_but_true_caches_returns_and_those_are_named(lab, top):
    furnish(top)
    put(top, {"web/package.json": "{}"})
    whole = state(top)
    put(top, {"web/node_modules/a.js": "", "env/pyvenv.cfg": "", "env/lib/a": "", "target/CACHEDIR.TAG": TAG})
    number = take(lab)
    assert "Skipped as caches: env, target, web/node_modules" in lab.cli("checkpoints", "show", number).stdout
    shutil.rmtree(top)
    said = lab.cli("checkpoints", "rollback", number).stdout
    assert state(top) == whole and "added caf\\xe9.txt" in said and "- web/node_modules (a cache" in said
    assert [it["path"] for it in lab.json("checkpoints", "rollback", number)["left"]] == [
        *("env", "target", "web/node_modules")
    ]


def test_a_backup_keeps_the_same_things(lab, top):
    furnish(top)
    assert state(restored(lab, backed_up(lab)).venture.folder.workspace) == state(top)


def test_a_rollback_destroys_nothing_that_its_undo_lacks(lab, top, monkeypatch):
    monkeypatch.setattr(checkpoints, "FILE_BYTES", 50)
    put(top, {"film/notes": "small", "data": "small", "grew": "small", "was": "a file"})
    number = take(lab)
    shutil.rmtree(top / "film")
    for name in ("data", "was"):
        (top / name).unlink()
    large = dict.fromkeys(("film", "data/large", "grew", "new/large"), "x" * 99)
    put(top, large | {"data/small": "s", "new/c/CACHEDIR.TAG": TAG})
    (top / "was").symlink_to("grew")
    (top / "empty").mkdir()
    found, done = state(top), lab.json("checkpoints", "rollback", number)
    assert {path: (top / path).read_text() for path in large} == large and (top / "was").read_text() == "a file"
    assert {it["path"] for it in done["left"]} == {*large, "data", "new/c"} and not (top / "empty").exists()
    lab.cli("checkpoints", "rollback", done["undo"])
    assert state(top) == found


def test_the_undo_outlasts_any_pruning(lab, top):
    number = take(lab)
    put(top, {"work": "precious"})
    take(lab)
    undo = lab.json("checkpoints", "rollback", number)["undo"]
    small = checkpoints.Checkpoints(top, lab.venture.folder.state / "checkpoints", 1000)
    for turn in range(6):
        put(top, {"churn": str(turn) * 400})
        small.take(lab.venture.now(), "later")
    assert "no checkpoint" in lab.refused("checkpoints", "show", number)
    lab.cli("checkpoints", "rollback", undo)
    assert (top / "work").read_text() == "precious"


def test_mail_received_since_stays_or_returns(office):
    lab, top = office.lab, office.venture.folder.workspace
    number = take(lab)
    letter = office.post.compose(ANN, "My order", "See attached.")
    letter.add_attachment(b"the brief", maintype="application", subtype="octet-stream", filename="brief.bin")
    office.receive(letter)
    take(lab)
    (top / "mail/1").rename(top / "tidied")
    office.hear_from(ANN, "And one more thing.")
    put(top, {"mail/2/draft.txt": "junk"})
    lab.cli("checkpoints", "rollback", number)
    assert office.read("mail/1/1-brief.bin") == "the brief" and "one more thing" in office.read("mail/2/message.txt")
    assert not (top / "tidied").exists() and not (top / "mail/2/draft.txt").exists()


def test_a_checkpoint_of_the_first_format_rolls_back_and_spares_what_it_never_covered(lab, top, tmp_path):
    folder, digest = lab.venture.folder.state / "checkpoints", hashlib.sha256(b"old").hexdigest()
    files = {path: {"hash": digest, "size": 3, "executable": True} for path in ("bin/run", "site/a")}
    record = {"at": "2026-01-01T00:00:00+00:00", "reason": "shift 1", "shift": 1, "files": files, "left_out": []}
    record |= {"before": dict.fromkeys(files), "left_out_before": []}
    put(folder, {f"files/{digest}": "old"})
    (folder / "1.manifest").write_bytes(zlib.compress(json.dumps(record).encode()))
    put(top, {"bin/run": "new", "junk/a": "new", "docs/build/a": "mine", ODD: "mine"})
    (top / "site").symlink_to(tmp_path)
    (top / "link").symlink_to("bin")
    found, done = state(top), lab.json("checkpoints", "rollback", 1)
    assert (top / "bin/run").read_text() == (top / "site/a").read_text() == "old" and not (tmp_path / "a").exists()
    assert os.access(top / "bin/run", os.X_OK) and not (top / "junk").exists()
    assert all(state(top)[path] == found[path] for path in ("docs/build/a", ODD, "link"))
    assert {it["path"] for it in done["left"]} == {"docs/build/a", "caf\\xe9.txt", "link"}
    lab.cli("checkpoints", "rollback", done["undo"])
    assert state(top) == found
