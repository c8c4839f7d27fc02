"""The text of the systemd units and of the launcher."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.ops.service.places import USER, Places, Served

MARK = "# Written by `solvent service`, which will replace it."
RUN = "solvent.service"
TIMED = {"observe": "Solvent's observer", "backup": "Solvent's backup"}

# bubblewrap and Chromium run beneath these, so several usual directives are absent: see docs/contributing/details.md.
_CONFINED = (
    "NoNewPrivileges=yes",
    "UMask=0077",
    "LockPersonality=yes",
    "RestrictRealtime=yes",
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK",
    "SystemCallArchitectures=native",
    "SystemCallFilter=~@clock @cpu-emulation @debug @module @obsolete @raw-io @reboot @swap",
    "SystemCallErrorNumber=EPERM",
)
# A user's systemd lacks the rights to apply these.
_CONFINED_BY_ROOT = (
    f"User={USER}",
    "CapabilityBoundingSet=",
    "ProtectSystem=strict",
    "ProtectHome=yes",
    "ProtectControlGroups=yes",
    "PrivateTmp=yes",
    "DevicePolicy=closed",
    "ReadWritePaths=-/mnt -/media -/srv -/var/backups",  # where an owner's backups may go
)


def texts(places: Places, served: Served) -> dict[str, str]:
    """By file name."""
    found = {RUN: _run(places, served)}
    for venture in served.ventures:
        for command in TIMED:
            name = timed_name(command, venture)
            if f"{name}.timer" in found:
                raise SolventError(f"Two ventures' folders are named like {venture.name}.", "Rename one.")
            found |= {f"{name}.service": _once(places, command, venture), f"{name}.timer": _timer(command, venture)}
    return found


def timed_name(command: str, venture: Path) -> str:
    spelled = re.sub(r"[^\w-]", lambda other: f"_{ord(other[0]):x}", venture.name, flags=re.ASCII)
    return f"solvent-{command}-{spelled[:200]}"


def _run(places: Places, served: Served) -> str:
    port = ("--port", str(served.port)) if served.port else ()
    command = [*places.solvent, "run", "--json", *port, *map(str, served.ventures)]
    return _file(
        Unit=["Description=Solvent", *_needs(places, served.ventures), "StartLimitIntervalSec=0"],
        Service=[
            "Type=exec",
            f"ExecStart={_command(command)}",
            "StandardOutput=null",  # it prints a link that signs in, and others can read the system's journal
            "StandardError=journal",
            "Restart=always",
            "RestartSec=10",
            "KillMode=mixed",
            "OOMPolicy=continue",  # the kernel takes an agent's program first, and that must not end the service
            *_confinement(places, served.ventures),
        ],
        Install=[f"WantedBy={'multi-user' if places.system else 'default'}.target"],
    )


def _once(places: Places, command: str, venture: Path) -> str:
    """It does not depend on `run`, so that it still reports when that is dead."""
    return _file(
        Unit=[f"Description={TIMED[command]} for {_quoted(venture.name)}", *_needs(places, [venture])],
        Service=[
            "Type=oneshot",
            f"ExecStart={_command([*places.solvent, '-C', str(venture), command])}",
            "TimeoutStartSec=6h" if command == "backup" else "TimeoutStartSec=30min",
            "Nice=10",
            *_confinement(places, [venture]),
        ],
    )


def _timer(command: str, venture: Path) -> str:
    return _file(
        Unit=[f"Description={TIMED[command]} for {_quoted(venture.name)}, hourly"],
        Timer=["OnCalendar=hourly", "RandomizedDelaySec=10min", "Persistent=yes"],
        Install=["WantedBy=timers.target"],
    )


def _needs(places: Places, ventures: Iterable[Path]) -> list[str]:
    network = ["Wants=network-online.target", "After=network-online.target time-sync.target"]
    return [*network, f"RequiresMountsFor={_paths(ventures)}"] if places.system else []


def _confinement(places: Places, ventures: Iterable[Path]) -> list[str]:
    by_root = [*_CONFINED_BY_ROOT, f"ReadWritePaths={_paths([places.home, *ventures])}"]
    return [*_CONFINED, *(by_root if places.system else ())]


def _file(**sections: list[str]) -> str:
    return "\n\n".join([MARK, *("\n".join([f"[{name}]", *lines]) for name, lines in sections.items())]) + "\n"


def _paths(paths: Iterable[Path]) -> str:
    return " ".join(_quoted(str(path)) for path in paths)


def _command(words: Iterable[str]) -> str:
    return " ".join(_quoted(word).replace("$", "$$") for word in words)


def _quoted(word: str) -> str:
    if not word.isprintable() or "\\" in word or '"' in word:
        raise SolventError(f"systemd cannot use {word!r}.", "Rename it without quotes, backslashes or control codes.")
    word = word.replace("%", "%%")
    return word if re.fullmatch(r"[\w/.-]+", word) else f'"{word}"'


def launcher(places: Places, served: Served) -> str:
    """Runs any command as the service does, so that no file in a venture comes to belong to another user."""
    solvent, home = shlex.join(places.solvent), shlex.quote(str(places.home))
    lines = ["#!/bin/sh", MARK]
    if places.system:
        lines.append(f'case "$1 $3" in "service "* | "-C service") cd {home} && exec sudo {solvent} "$@"; exit ;; esac')
    if len(served.ventures) == 1:  # among several, a default would let `stop` seem to stop them all
        lines.append(
            f'case $1 in init | restore | demo) ;; *) set -- -C {shlex.quote(str(served.ventures[0]))} "$@" ;; esac'
        )
    become = f'[ "$(id -un)" = {USER} ] || exec sudo -H -u {USER} {solvent} "$@"'
    return "\n".join([*lines, f"cd {home} || exit", *([become] if places.system else ()), f'exec {solvent} "$@"', ""])
