"""Files go under a temporary root, and the programs that would change the machine are stand-ins that keep a list."""

import getpass
import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.ops.doctor import machine
from solvent.ops.service import installer, steps, units
from solvent.ops.service.places import Places, Served
from solvent.rehearsal.services.front import free_port
from tests.lab import Lab

PROGRAMS = ("systemctl", "loginctl", "useradd", "runuser", "install", "chown", "chmod", "sudo")


class Machine:
    def __init__(self, root, monkeypatch, *, system):
        self.places, self.programs, self.record = Places(system, root), root / "programs", root / "calls"
        self.programs.mkdir(parents=True)
        self.places.home.mkdir(parents=True, exist_ok=True)
        self.record.touch()
        for name in PROGRAMS:
            self.stand_in(name)
        monkeypatch.setenv("PATH", f"{self.programs}:{os.environ['PATH']}")
        monkeypatch.setattr(Places, "own", lambda: self.places)
        monkeypatch.setattr(Places, "installed", lambda: self.places if self.places.served().ventures else None)
        monkeypatch.setattr(installer.pwd, "getpwnam", {}.__getitem__)

    def stand_in(self, name, script=""):
        (self.programs / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {self.record}\n{script}\n')
        (self.programs / name).chmod(0o755)

    def calls(self):
        return self.record.read_text().splitlines()

    def units(self):
        return sorted(path.name for path in self.places.units.iterdir())


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(steps.Await, "do", lambda _: None)
    return Machine(tmp_path / "system", monkeypatch, system=True)


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(installer, "LINGERING", tmp_path / "linger")
    return Machine(tmp_path / "user", monkeypatch, system=False)


def analyse(*args, **options):
    return subprocess.run(["systemd-analyze", *map(str, args)], capture_output=True, text=True, check=False, **options)


def test_a_dry_run_shows_every_file_and_changes_nothing(system, lab):
    before = sorted([*system.places.root.rglob("*"), *lab.root.rglob("*")])
    shown = lab.cli("service", "install", "--dry-run").output
    assert "Run useradd --system" in shown and "ProtectSystem=strict" in shown
    assert (system.calls(), sorted([*system.places.root.rglob("*"), *lab.root.rglob("*")])) == ([], before)


def test_root_installs_under_a_user_of_its_own_with_timers_that_do_not_need_run(system, lab):
    lab.cli("service", "install")
    timed = [f"solvent-{job}-venture1.{kind}" for job in ("backup", "observe") for kind in ("service", "timer")]
    assert system.units() == [*timed, "solvent.service"]
    texts = [(system.places.units / name).read_text() for name in timed]
    assert not any("solvent.service" in text for text in texts)
    assert "User=solvent" in texts[0] and f"-C {lab.root} backup\n" in texts[0]
    assert f"chown -hR solvent:solvent {lab.root}" in system.calls()
    started = "solvent.service solvent-observe-venture1.timer solvent-backup-venture1.timer"
    assert system.calls()[-2:] == [f"systemctl enable {started}", f"systemctl restart {started}"]


@pytest.mark.parametrize("as_root", [True, False])
def test_systemd_accepts_the_units_whatever_the_folder_is_called(tmp_path, as_root):
    served = Served((tmp_path / "molt", tmp_path / "Zoë's 100% $shop; x"), 9000)
    for name, text in units.texts(Places(as_root, tmp_path), served).items():
        (tmp_path / name).write_text(text)
    env = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path)}
    ran = analyse("verify", "--system" if as_root else "--user", *tmp_path.glob("solvent*"), env=env)
    assert (ran.returncode, ran.stdout + ran.stderr) == (0, "")
    assert "/Zoë's 100%% $$shop; x\"\n" in (tmp_path / units.RUN).read_text()
    if as_root:
        rated = analyse("security", "--offline=true", "--threshold=45", *tmp_path.glob("*.service"))
        assert rated.returncode == 0, rated.stdout + rated.stderr


def test_a_name_that_could_add_a_directive_is_refused():
    with pytest.raises(SolventError, match="systemd cannot use"):
        units.texts(Places(True, Path("/")), Served((Path("/srv/a\nUser=root/b"),)))


def test_a_users_service_lingers_and_its_own_command_launches_the_venture(user, make_lab):
    lab, pid = make_lab(real_time=True), user.places.root / "pid"
    start = f"$(sed -n 's/^ExecStart=//p' {user.places.units / units.RUN}) >/dev/null 2>&1 & echo $! > {pid}"
    user.stand_in("systemctl", f'[ "$2" != restart ] || {{ {start}; }}')
    port = free_port()
    lab.cli("stop")
    try:
        lab.cli("service", "install", "--port", port)
        asked = subprocess.run([user.places.launcher, "status", "--json"], capture_output=True, check=True)
    finally:
        with suppress(ProcessLookupError):
            os.kill(int(pid.read_text()), signal.SIGKILL)
    assert [json.loads(asked.stdout)[key] for key in ("running", "state")] == [True, "stopped"]
    assert {call.split()[0] for call in user.calls()} == {"systemctl", "loginctl"}
    assert "User=" not in (user.places.units / units.RUN).read_text()


def test_lingering_that_root_has_given_is_not_asked_for_again(user, lab):
    assert "enable-linger" in lab.cli("service", "install", "--dry-run").stdout
    installer.LINGERING.mkdir()
    (installer.LINGERING / getpass.getuser()).touch()
    assert "enable-linger" not in lab.cli("service", "install", "--dry-run").stdout


def test_a_service_that_never_comes_up_is_not_called_running(user, lab, monkeypatch):
    monkeypatch.setattr(steps, "START_PATIENCE_S", 0)
    assert "journalctl --user -u solvent.service" in lab.refused("service", "install")


def test_without_systemd_nothing_is_changed(system, lab):
    system.stand_in("systemctl", "echo Failed to connect to bus >&2; exit 1")
    assert "needs a running systemd" in lab.refused("service", "install")
    assert len(system.calls()) == 1 and not system.places.launcher.exists()


def test_a_second_venture_joins_the_first_and_each_can_leave_with_its_data(system, make_lab):
    first, second = make_lab(), make_lab()
    first.cli("service", "install", "--port", 9000)
    second.cli("service", "install")
    (system.places.units / "solvent-mine.service").write_text("[Unit]")
    assert system.places.served() == Served((first.root, second.root), 9000)
    first.cli("service", "uninstall")
    assert system.places.served().ventures == (second.root,) and "venture1" not in " ".join(system.units())
    second.cli("service", "uninstall")
    assert system.units() == ["solvent-mine.service"]
    assert first.venture.folder.env.exists() and second.venture.folder.env.exists()
    assert "not installed" in first.refused("service", "status")


def test_what_would_fail_only_once_installed_is_refused_first(system, lab, monkeypatch):
    private = Lab(system.places.root / "home/ubuntu/molt")
    with private.stack:
        assert "sudo mv -T" in private.refused("service", "install")
    with pytest.raises(SolventError, match="could not run Solvent from"):
        installer.prepare(Places(True, system.places.root, system.places.root / "root/.venv/bin/python"))
    lab.venture.folder.make_state()
    with locks.trying(lab.venture.folder.run_lock):
        assert "already up" in lab.refused("service", "install")
    lab.venture.folder.env.write_text("")
    monkeypatch.setenv("MODEL_KEY", "only-in-this-shell")
    assert "MODEL_KEY is not in .env" in lab.refused("service", "install")
    assert system.calls() == []


def test_another_solvent_on_the_path_is_never_overwritten(system, lab):
    program, on_path = system.places.root / "program", system.places.on_path
    on_path.parent.mkdir(parents=True)
    on_path.write_text("theirs")
    assert "wrong user" in lab.refused("service", "prepare")
    on_path.symlink_to(on_path.rename(program))
    lab.cli("service", "prepare")
    assert (program.read_text(), on_path.read_text()) == ("theirs", system.places.launcher.read_text())


def test_the_launcher_runs_commands_as_the_services_user_and_service_as_root(system, lab):
    lab.cli("service", "install")
    for args in (["stop"], ["init", "other"], ["-C", "molt", "service", "install"]):
        subprocess.run([system.places.on_path, *args], check=True)
    solvent = f"{shlex.quote(sys.executable)} -P -m solvent"
    assert system.calls()[-3:] == [
        f"sudo -H -u solvent {solvent} -C {lab.root} stop",
        f"sudo -H -u solvent {solvent} init other",
        f"sudo {solvent} -C molt service install",
    ]


def test_status_and_doctor_name_each_unit_that_is_not_well(system, lab):
    assert next(machine.service(lab.venture)).result == "warn"
    for step in installer.install(system.places, [Folder(lab.root)], None):
        step.do()
    shown = {
        "solvent.service": ("activating", "enabled"),
        "solvent-observe-venture1.service": ("inactive", "static"),
        "solvent-observe-venture1.timer": ("active", "enabled"),
        "solvent-backup-venture1.service": ("failed", "static"),
        "solvent-backup-venture1.timer": ("active", "disabled"),
    }
    blocks = (f"Id={n}\nLoadState=loaded\nActiveState={a}\nUnitFileState={f}\n" for n, (a, f) in shown.items())
    system.stand_in("systemctl", "printf '{}'".format("\n".join(blocks)))
    result = lab.cli("service", "status", "--json")
    assert [unit["healthy"] for unit in json.loads(result.stdout)["units"]] == [False, True, True, False, False]
    check = next(machine.service(lab.venture))
    assert (result.exit_code, check.result) == (1, "fail")
    assert "solvent-backup-venture1.service is failed" in check.detail
