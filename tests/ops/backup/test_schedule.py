import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pyrage
import pytest

from solvent.core import space
from solvent.core.errors import SolventError
from solvent.gate import alerts, lifecycle
from solvent.gate.features import Chore
from solvent.ops.backup import create, feature, scheduled
from solvent.ops.backup.settings import BackupSettings
from solvent.runtime import disk
from solvent.venture import life
from tests.connectors import hooks
from tests.lab import shell
from tests.ops.backup.archives import restored, small_disk, traces, used


def kept(lab, folder="backups"):
    return sorted((lab.root / folder).iterdir())


def next_one(lab):
    lab.clock.advance(timedelta(days=1))
    return Path(lab.json("backup")["file"])


def check(lab):
    (found,) = hooks.checks(feature.FEATURE, lab.venture, False)
    return found.result


def notices(lab):
    return " ".join(notice.text for notice in alerts.notices(lab.venture))


def test_only_the_owners_key_opens_a_scheduled_backup(lab, key, tmp_path):
    file = next_one(lab)
    assert key.stat().st_mode & 0o777 == 0o600 and traces(lab.root, "AGE-SECRET-KEY") == []
    assert "exists" in lab.refused("backup", "--new-key", key)
    assert "--key" in lab.refused("restore", file, tmp_path / "new")
    lab.cli("backup", "--new-key", tmp_path / "other.key")
    assert "wrong key" in lab.refused("restore", file, tmp_path / "new", "--key", tmp_path / "other.key")
    assert "no age private key" in lab.refused("restore", file, tmp_path / "new", "--key", lab.root / "MISSION.md")
    assert not (tmp_path / "new").exists()
    key.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b" \r\n"))
    assert restored(lab, file, "--key", key).json("status")["state"] == "stopped"


def test_a_private_or_mistyped_key_in_the_settings_is_refused_and_not_shown(lab, key):
    public, private = lab.venture.settings.find(BackupSettings).keys[0], key.read_text().split()[-1]
    with pytest.raises(SolventError, match="private key") as refusal:
        lab.edit(f'[backup]\nkeys = "{private}"')
    assert private not in str(refusal.value)
    lab.edit(f'[backup]\nkeys = "{public[:-1]}{"q" if public[-1] != "q" else "p"}"')
    assert "mistyped" in lab.refused("backup") and "mistyped" in notices(lab)


def test_one_is_made_only_when_due_and_doctor_knows_its_age(lab, key):
    assert check(lab) == "warn" and lab.json("backup")["file"]
    lab.clock.advance(timedelta(hours=23))
    assert lab.json("backup")["file"] is None and lab.json("backup", "--now")["file"]
    lab.clock.advance(timedelta(days=2))
    assert check(lab) == "fail" and len(kept(lab)) == 2


def test_doctor_does_not_count_on_an_only_backup_that_is_gone(lab, key):
    next_one(lab).unlink()
    assert check(lab) == "fail"


def test_retention_keeps_the_newest_and_touches_nothing_else(lab, key):
    lab.edit("[backup]\nkeep = 3")
    made = [next_one(lab)]
    (foreign := lab.root / "backups/other-0a1b2c-20200101T000000Z.tar.gz.age").write_text("another venture's")
    made += [next_one(lab) for _ in range(4)]
    assert kept(lab) == [foreign, *made[-3:]] and made[-1].stat().st_size < 1.5 * made[-2].stat().st_size
    lab.edit("[backup]\nkeep = 1")
    newest = next_one(lab)
    assert kept(lab) == [foreign, newest]


def test_drill_725_backups_filled_the_disk(lab, key, monkeypatch):
    lab.edit("[backup]\nkeep = 1000")
    first = next_one(lab)
    for number in range(724):
        first.with_name(first.name.replace("T090000Z", f"T00{number:04}Z")).touch()
    for path in set(kept(lab)) - {first}:
        os.truncate(path, space.MB)
    small_disk(monkeypatch, lab.root, used(lab.root) + space.LOW - 1)
    disk.watch(lab.venture)
    status = lab.json("status")
    assert status["state"] == "paused" and "disk is nearly full" in status["reason"] and status["money"]["available"]
    newest = next_one(lab)
    assert {first, newest} < set(kept(lab)) and len(kept(lab)) < 725
    disk.watch(lab.venture)
    assert lab.json("status")["state"] == "idle"


def test_without_room_no_good_backup_is_lost_and_the_owner_is_told(lab, key, monkeypatch):
    made = [next_one(lab), next_one(lab)]
    with monkeypatch.context() as patch:
        small_disk(patch, lab.root, used(lab.root))
        assert "disk lacks" in lab.refused("backup", "--now")
    assert lab.json("backup")["file"] is None
    assert kept(lab) == made and "disk lacks" in notices(lab) and check(lab) == "fail"
    next_one(lab)
    assert "backup" not in notices(lab)


def test_failures_never_wear_away_the_last_good_backup(lab, key, monkeypatch):
    lab.edit("[backup]\nkeep = 1")
    good = next_one(lab)
    monkeypatch.setattr(create, "_verify", lambda *_: os.stat("/nowhere/at/all"))  # noqa: PTH116
    for _ in range(2):
        assert "could not be made" in lab.refused("backup", "--now")
    assert kept(lab) == [good]


def test_a_copy_that_fails_is_a_notice_and_is_tried_again(lab, key, tmp_path):
    lab.edit(f'[backup]\ncommand = ["cp", "{{file}}", "{tmp_path}/far away/"]')
    assert "not copied off the machine" in lab.refused("backup") and "cp exited with 1" in notices(lab)
    (tmp_path / "far away").mkdir()
    assert lab.json("backup")["file"] is None and check(lab) == "pass"
    assert [path.read_bytes() for path in (tmp_path / "far away").iterdir()] == [kept(lab)[0].read_bytes()]


def test_the_chore_makes_it_in_another_process(make_lab, tmp_path):
    lab = make_lab(real_time=True).launch()
    lab.edit(f'[backup]\nkeys = "{lab.json("backup", "--new-key", tmp_path / "key")["public_key"]}"')
    (chore,) = (part for part in feature.FEATURE if isinstance(part, Chore))
    for _ in range(2):
        chore.run(lab.venture)
    assert len(kept(lab)) == len(lab.events("backup.made")) == 1


def test_the_backups_of_many_ventures_take_turns_in_one_of_the_threads_that_chores_share(make_lab, monkeypatch):
    labs, begun, go_on, order = [make_lab().launch() for _ in range(2)], threading.Event(), threading.Event(), []

    def slow(command, **_):
        order.append(command[-2])
        if len(order) == 1:
            begun.set()
            go_on.wait()
        return subprocess.CompletedProcess(command, len(order) - 1, "", "Killed")

    for lab in labs:
        lab.edit(f'[backup]\nkeys = "{pyrage.x25519.Identity.generate().to_public()}"')
    monkeypatch.setattr(feature, "subprocess", SimpleNamespace(run=slow, DEVNULL=None))
    (chore,) = (part for part in feature.FEATURE if isinstance(part, Chore))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(chore.run, labs[0].venture)
        try:
            assert begun.wait(90)
            chore.run(labs[1].venture)
            assert order == [str(labs[0].root)]
        finally:
            go_on.set()
        first.result()
    assert order == [str(lab.root) for lab in labs]
    assert ["Killed" in " ".join(lab.json("status")["notices"]) for lab in labs] == [False, True]


def test_a_nearly_full_disk_pauses_work_which_goes_on_when_there_is_room(lab, monkeypatch):
    def days_with(room):
        monkeypatch.setattr(space, "free", lambda _: room)
        disk.watch(lab.venture)
        before = len(lab.events("shift.ended"))
        lab.pass_time(hours=5)
        return len(lab.events("shift.ended")) - before

    lab.launch()
    assert days_with(space.LOW - 1) == 0 and days_with(space.LOW + 1) == 0
    assert sum("disk is nearly full" in alert for alert in lab.alerts()) == 1
    assert days_with(space.ENOUGH) > 0 and any("has room again" in alert for alert in lab.alerts())


def test_room_on_the_disk_does_not_lift_another_pause(lab, monkeypatch):
    lifecycle.pause(lab.launch().venture, "stalled", "It is going nowhere.")
    for room in (0, space.ENOUGH):
        monkeypatch.setattr(space, "free", lambda _, room=room: room)
        disk.watch(lab.venture)
    assert life.current(lab.venture).cause == "stalled"


def test_nothing_is_sent_whose_receipt_might_not_fit_on_the_disk(office, monkeypatch):
    waiting = office.send()
    with monkeypatch.context() as patch:
        patch.setattr(space, "free", lambda _: 0)
        office.lab.cli("approve", waiting.id)
    assert office.post.sent == []
    office.lab.pass_time(hours=1)
    assert len(office.post.sent) == 1


def test_a_shift_under_way_ends_when_the_disk_fills(lab, monkeypatch):
    def fill(_):
        monkeypatch.setattr(space, "free", lambda _: 0)
        disk.watch(lab.venture)
        return shell("true")

    worked = lab.wake(fill, shell("true"), shell("true"))
    assert (worked.outcome, worked.steps) == ("limit", 1) and "disk is nearly full" in worked.reason


def test_an_rclone_destination_that_names_no_remote_is_not_taken_for_a_copy_off_the_machine(lab, key):
    lab.edit('[backup]\nrclone = "my-bucket/molt"')
    assert "names no remote" in lab.refused("backup") and not (lab.root / "my-bucket").exists()
    assert len(kept(lab)) == 1 and alerts.notices(lab.venture)
    del lab.tables["backup"]
    lab.edit("")
    hooks.hook(feature.FEATURE, Chore)(lab.venture)
    assert alerts.notices(lab.venture) == []


def test_a_backup_made_while_the_last_was_being_copied_is_still_copied(lab, key, monkeypatch):
    copied = []

    def copy(venture, settings, file):
        copied.append(file)
        if len(copied) == 1:
            lab.clock.advance(timedelta(minutes=1))
            scheduled._make(venture, settings)

    monkeypatch.setattr(scheduled, "_copy", copy)
    lab.cli("backup")
    lab.cli("backup")
    assert copied == list(map(str, kept(lab))) and len(copied) == 2
