"""`--host`: the command runs on a server, over the system's ssh. This imports nothing that a laptop may lack."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import IO, Any

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.ops.service import SYSTEM_LAUNCHER, USER_LAUNCHER
from solvent.owner.terminal import emit, say

_BEGINS = "solvent-answers"
"""Printed first on the server, which tells its answer from whatever a login script or a forced command prints."""
_FIND = (
    f'echo {_BEGINS}; for p in "$HOME/{USER_LAUNCHER}" /{SYSTEM_LAUNCHER}; do [ -x "$p" ] && exec "$p" "$@"; done; '
    'PATH="$PATH:$HOME/.local/bin"; exec solvent "$@"'
)
_OPTIONS = (
    *("ConnectTimeout=15", "ServerAliveInterval=10", "ServerAliveCountMax=3", "LogLevel=ERROR"),
    # The owner's entry for this host may also open the control room's tunnel, or a shell.
    *("ClearAllForwardings=yes", "RemoteCommand=none"),
)
_HOST = re.compile(r"(?!-)(?!.*[@/]-)[\w.@:/%+\[\]-]+")
_GIVE_THE_STATE = ("status", "stop", "resume")
_SSH_FAILED = 255
_KILLED = 128
_NOT_STARTED = (126, 127)
_LONGEST_LINE = 4096
_UNKNOWN = (
    "name",
    "currency",
    "running",
    "runway_days",
    "profit",
    "pending_requests",
    "stagnation",
    "simulated",
    "seq",
)


def run(host: str, folder: PurePath | None, args: Sequence[str]) -> int:
    """Gives the exit code. `args` starts with the command's name."""
    as_json = "--json" in args
    # An answer that gives the state is shown only once all of it has come. `resume` may first ask a question.
    whole = args[0] in _GIVE_THE_STATE and "--help" not in args and (as_json or args[0] != "resume")
    terminal = not (whole or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
    stdin = subprocess.DEVNULL if whole and args[0] != "resume" else None
    with subprocess.Popen(command(host, folder, args, terminal=terminal), stdin=stdin, stdout=subprocess.PIPE) as ssh:
        assert ssh.stdout
        try:
            instead = _skip_greeting(ssh.stdout)
            answer = ssh.stdout.read() if whole else b""
            relayed = _relay(ssh.stdout)
        except (BrokenPipeError, KeyboardInterrupt):
            ssh.terminate()
            raise
    code = ssh.returncode
    problem = _no_answer(host, code, instead)
    if problem is None and whole and not _is_sound(answer, as_json=as_json):
        problem = f"The answer from {host} could not be read." if answer or not code else f"It failed on {host}."
    if problem is None:
        sys.stdout.buffer.write(answer)
        return code
    if args[0] != "status":
        problem += f" `{args[0]}` is not confirmed: run `status` before you rely on it."
    if as_json and not relayed:
        emit(unknown(problem))
    say(f"unknown: {problem} The venture may still be working.", colour="red", err=as_json or args[0] != "status")
    return code if code > 0 else 1


def command(host: str, folder: PurePath | None, args: Sequence[str], *, terminal: bool = False) -> list[str]:
    if not _HOST.fullmatch(host):
        raise SolventError(
            f"{host!r} is not a host.", "Write USER@HOST, ssh://USER@HOST:PORT or a name from ssh's config."
        )
    ssh = shutil.which("ssh")
    if ssh is None:
        raise SolventError("--host needs ssh, which is not installed.", "Install OpenSSH's client.")
    where = () if folder is None else ("-C", folder.as_posix().removeprefix("~/"))  # it starts in the home folder
    there = shlex.join(["sh", "-c", _FIND, "solvent", *where, *args])
    return [ssh, "-t" if terminal else "-T", *(f"-o{option}" for option in _OPTIONS), "--", host, there]


def unknown(reason: str) -> dict[str, Any]:
    """As `status --json` has it."""
    money = dict.fromkeys(("available", "held", "spent", "reserve", "capital"))
    lists = {"agents": [], "notices": [], "needs_you": [{"kind": "unknown", "text": reason, "remedies": []}]}
    return {"state": "unknown", "reason": reason, "money": money, **lists} | dict.fromkeys(_UNKNOWN)


def _skip_greeting(output: IO[bytes]) -> str | None:
    """Reads up to the start of the answer. If that never comes, gives the last thing that was said."""
    last = ""
    while said := output.readline(_LONGEST_LINE):
        if said.rstrip().endswith(_BEGINS.encode()):
            return None
        last = line(said.decode(errors="replace")) or last
    return last


def _relay(output: Any) -> bool:
    """As it comes, for a prompt or `log --follow`. Gives whether there was anything."""
    relayed = False
    while piece := output.read1():
        sys.stdout.buffer.write(piece)
        sys.stdout.buffer.flush()
        relayed = True
    return relayed


def _no_answer(host: str, code: int, instead: str | None) -> str | None:
    if instead is not None and code == _SSH_FAILED:
        return f"{host} could not be reached. Try `ssh {host}`."
    if instead is not None:
        return f"{host} did not run the command{f', and said {instead!r}' if instead else ''}. Try `ssh {host}`."
    if not 0 <= code < _KILLED:
        return f"The connection to {host} was lost, or the command was killed."
    if code in _NOT_STARTED:
        return f"Solvent could not be started on {host}. Run `solvent service install` there."
    return None


def _is_sound(answer: bytes, *, as_json: bool) -> bool:
    try:
        text = answer.decode()
        return isinstance(json.loads(text)["state"], str) if as_json else text.endswith("\n")
    except (ValueError, LookupError, TypeError):
        return False
