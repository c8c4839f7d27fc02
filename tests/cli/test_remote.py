"""`--host`, through the real ssh to an sshd on loopback that has keys and settings of its own."""

import getpass
import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from solvent.cli import remote
from solvent.core.errors import SolventError
from solvent.gate import public
from solvent.gate.needs import Need
from solvent.ops.service import installer
from solvent.ops.service.places import Places, Served
from solvent.owner.status import Status
from solvent.rehearsal.services.front import free_port
from tests.lab import eventually

LAPTOP = """
import sys
sys.modules.update(dict.fromkeys(("resource", "fcntl", "pwd", "grp", "termios", "solvent.store", "solvent.sandbox")))
from solvent.cli.main import main
main()
"""


class Server:
    def __init__(self, folder):
        self.folder, self.places = folder, Places(False, folder / "home")
        self.log, self.greeting = folder / "log", folder / "greeting"
        self.greeting.touch()
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        self.port = free_port()
        (folder / "sshd").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/user.pub
            AuthenticationMethods publickey
            PidFile none
            StrictModes no
            PermitUserRC no
            SetEnv HOME={self.places.home}
            ForceCommand . {self.greeting}; eval "$SSH_ORIGINAL_COMMAND"
        """)
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        (folder / "config").write_text(f"""
            Port {self.port}
            IdentityFile {folder}/user
            IdentityAgent none
            UserKnownHostsFile {folder}/known
            BatchMode yes
        """)
        (folder / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/config "$@"\n')
        (folder / "ssh").chmod(0o755)
        command = [shutil.which("sshd", path=f"{os.defpath}:/usr/sbin"), "-D", "-f", folder / "sshd", "-E", self.log]
        if os.geteuid() == 0:  # it then needs /run/sshd, which is made where only it can see
            private = 'mount -t tmpfs -o mode=755 run /run && mkdir /run/sshd && exec "$@"'
            command = ["unshare", "--mount", "sh", "-c", private, "sh", *command]
        self.process = subprocess.Popen(command)
        eventually(lambda: self.log.exists() and "Server listening" in self.log.read_text(), 30)

    def serve(self, *ventures):
        for step in installer.prepare(self.places, Served(ventures)):
            step.do()

    def pretend(self, script):
        """In place of Solvent."""
        self.places.launcher.write_text(f"#!/bin/sh\n{script}\n")

    def start(self, *args, **streams):
        command = [sys.executable, "-c", LAPTOP, "--host", f"{getpass.getuser()}@127.0.0.1", *args]
        env = {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"}
        return subprocess.Popen(command, env=env, text=True, **streams)

    def solvent(self, *args, input=""):
        process = self.start(*args, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE))
        stdout, stderr = process.communicate(input)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def end(self):
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server"))
    started.serve()
    yield started
    started.end()


def assert_unknown(ran, cause):
    document = json.loads(ran.stdout)
    assert (document["state"], document["profit"], set(document["money"].values())) == ("unknown", None, {None})
    assert ran.returncode != 0 and cause in document["reason"]
    assert "stopped" not in (ran.stdout + ran.stderr).lower() and "Traceback" not in ran.stderr


def test_a_laptop_stops_and_resumes_the_served_venture_with_one_connection_each(server, lab):
    public.put_up(lab.launch().venture, "site:shop", "https://shop.example (solvent sites remove shop)")
    server.serve(lab.root)
    server.greeting.write_text("printf 'Welcome!\\nno newline'")
    stopped = server.solvent("stop")
    assert stopped.stdout.startswith("Stopped.") and "solvent sites remove shop" in stopped.stdout
    assert lab.venture.folder.stop.exists()
    assert json.loads(server.solvent("status", "--json").stdout)["state"] == "stopped"
    assert server.solvent("resume").stdout.startswith("Resumed.")
    assert not lab.venture.folder.stop.exists()
    assert server.log.read_text().count("Accepted publickey") == 3


def test_arguments_input_and_exit_code_pass_through_unchanged(server):
    server.pretend('printf "%s|" "$@"; cat; echo trouble >&2; exit 7')
    words = ["tell", 'it\'s $(echo 5) `id` "a" *;\n£ \\', "", "--host", "-"]
    ran = server.solvent("-C", "~/my shop", *words, input="from the laptop")
    assert ran.stdout == "|".join(["-C", "my shop", *words, "from the laptop"])
    assert (ran.returncode, ran.stderr) == (7, "trouble\n")


def test_a_question_reaches_a_terminal_before_it_is_answered(server):
    server.pretend('printf "Passphrase: "; read word < /dev/tty; [ "$word" = sesame ]')
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        process = server.start("backup", "file", stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        assert terminal.read(100) == b"Passphrase: "
        terminal.write(b"sesame\n")
        assert process.wait(60) == 0


def test_among_several_ventures_none_is_chosen_for_you(server, make_lab):
    first, second = make_lab(), make_lab()
    server.serve(first.root, second.root)
    assert_unknown(server.solvent("stop", "--json"), "not confirmed")
    assert server.solvent("-C", str(second.root), "stop").returncode == 0
    assert [lab.venture.folder.stop.exists() for lab in (first, second)] == [False, True]


def test_an_unreachable_server_is_unknown_and_never_stopped(server):
    server.end()
    assert_unknown(server.solvent("status", "--json"), "could not be reached")
    assert_unknown(server.solvent("stop", "--json"), "`stop` is not confirmed")
    ran = server.solvent("status")
    assert ran.stdout.startswith("unknown: ") and ran.returncode == 255


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('printf \'{"state": "stopped", "rea\'', "could not be read"),
        ("echo '[]'", "could not be read"),
        ("true", "could not be read"),
        ('echo \'{"state": "stopped"}\'; kill -9 $$', "was lost"),
        ("exec /absent/python", "could not be started"),
    ],
)
def test_a_garbled_or_broken_answer_is_unknown(server, script, cause):
    server.pretend(script)
    assert_unknown(server.solvent("status", "--json"), cause)


def test_a_login_that_never_runs_the_command_is_unknown_though_it_exits_0(server):
    server.greeting.write_text("echo Please log in as ubuntu; exit 0")
    assert_unknown(server.solvent("stop", "--json"), "Please log in as ubuntu")


def test_unknown_has_the_fields_of_status():
    assert remote.unknown("Why.") == Status("unknown", "Why.", needs_you=(Need("unknown", "Why."),)).json()


@pytest.mark.parametrize("host", ["-V", "-oPort=1", "me@-x", "ssh://-x", "", "a b", "a;b", "a\n", "$(x)"])
def test_what_is_not_a_host_is_refused(host):
    with pytest.raises(SolventError, match="is not a host"):
        remote.command(host, None, ["status"])


@pytest.mark.parametrize("host", ["my-shop", "a.b@shop-1.example", "me@::1", "ssh://me@[::1]:2222"])
def test_each_way_of_writing_a_host_is_passed_on(host):
    program, *_, dashes, given, there = remote.command(host, None, ["status"])
    assert (Path(program).name, dashes, given, shlex.split(there)[-1]) == ("ssh", "--", host, "status")
