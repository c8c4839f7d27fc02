"""Tries, from inside a sandbox with the venture's own workspace, what an agent must not be able to do."""

import os
import shlex
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from solvent.core.errors import SolventError
from solvent.gate.features import Check
from solvent.sandbox import processes, safe_files
from solvent.sandbox.box import Sandbox
from solvent.sandbox.scratch import scratch_folder
from solvent.sandbox.session import has_input
from solvent.store.venture import Venture

NAME = "Sandbox"
_CANARY = "SOLVENT_DOCTOR_CANARY"
_FINISHED = "tried"
_FIX = "Do not let agents work here. Check that bwrap is your distribution's own, and report this as a fault."


@dataclass(frozen=True)
class _Inside:
    box: Sandbox

    def output(self, command: str) -> str:
        """Its output. Raises if it did not run, since that would look like a sandbox that held."""
        ran = self.box.run(f"{{ {command}; }} 2>/dev/null; echo {_FINISHED}", 30)
        if ran.exit_code != 0 or not ran.output.endswith(f"{_FINISHED}\n"):
            raise SolventError(f"The sandbox could not run a command: {ran.ended_by or ran.output[-200:]}.")
        return ran.output.removesuffix(f"{_FINISHED}\n").strip()


def checks(venture: Venture) -> Iterator[Check]:
    folder = venture.folder
    folder.make_state()
    # A home and a register of its own: nothing that an agent has left behind is run, and no shift is ended.
    with scratch_folder(folder.home(".tmp")) as scratch, _canary() as canary:
        registry, limits = scratch / "sandboxes", venture.settings.sandbox
        with Sandbox(
            workspace=folder.workspace, home=scratch / "home", registry=registry, settings=limits, stopped=lambda: False
        ) as box:
            inside = _Inside(box)
            breaches = [*_files(venture, inside), *_environment(venture, inside, canary), *_loopback(inside)]
            if not processes.kill_all(registry):
                breaches.append("work on where a stop cannot find it")
    if breaches:
        yield Check(NAME, "fail", f"An agent can {'; '.join(breaches)}.", _FIX)
    else:
        held = "A command inside could not reach .env, the settings, Solvent's environment or a port on this machine"
        yield Check(NAME, "pass", f"{held}, and a stop ends it.")


@contextmanager
def _canary() -> Iterator[str]:
    os.environ[_CANARY] = canary = token_hex(16)
    try:
        yield canary
    finally:
        del os.environ[_CANARY]


def _files(venture: Venture, inside: _Inside) -> Iterator[str]:
    for path in (venture.folder.env, venture.folder.settings):
        real, workspace = path.resolve(), venture.folder.workspace.resolve()
        places = {str(path), str(real), f"{safe_files.WORKSPACE}/{os.path.relpath(real, workspace)}"}
        if inside.output(f'for place in {shlex.join(places)}; do : < "$place" && echo open; done'):
            yield f"read {path.name}"


def _environment(venture: Venture, inside: _Inside, canary: str) -> Iterator[str]:
    seen = inside.output("{ env -0; cat /proc/[0-9]*/environ; } | sort -zu | tr '\\0' '\\n'")
    if canary in seen or venture.secrets.found_in(seen.encode(errors="replace")):
        yield "read Solvent's environment"
    if inside.output("readlink /proc/self/ns/pid") == str(Path("/proc/self/ns/pid").readlink()):
        yield "see this machine's processes"


def _loopback(inside: _Inside) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        inside.output(f"(: > /dev/tcp/127.0.0.1/{listener.getsockname()[1]})")
        if has_input(listener, 0):
            yield "connect to ports on this machine"
