"""The steps that install and remove the service, and how its units are doing."""

import getpass
import pwd
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.ops.service import units, web_front
from solvent.ops.service.places import USER, Places, Served
from solvent.ops.service.steps import Await, Remove, Run, Step, Write, call
from solvent.runtime.wiring import open_venture
from solvent.store.venture import Vault

_HIDDEN = ("home", "root", "tmp", "var/tmp", "run/user")
"""What the system's units cannot see."""
LINGERING = Path("/var/lib/systemd/linger")
_NEEDS_SYSTEMD = "The service needs a running systemd. For a user's own, log in over ssh, and not through su or sudo."
_OWN_ENVIRONMENT = "Install it with the system's Python in /opt/solvent, as docs/server.md shows."


@dataclass(frozen=True)
class UnitState:
    name: str
    state: str
    healthy: bool


def prepare(places: Places, served: Served | None = None) -> list[Step]:
    """The user and the launcher. Nothing starts."""
    launcher = units.launcher(places, served or places.served())
    if not places.system:
        return [Write(places.launcher, launcher, 0o755)]
    for path in (places.python, places.python.resolve(), Path(__file__)):
        if _is_hidden(places, path):
            raise SolventError(f"The user {USER} could not run Solvent from {path.parent}.", _OWN_ENVIRONMENT)
    if places.on_path.exists() and not places.on_path.is_symlink() and not _is_ours(places.on_path):
        raise SolventError(f"{places.on_path} would run commands as the wrong user.", f"Remove it. {_OWN_ENVIRONMENT}")
    return [
        *_user(places),
        Run(("runuser", "-u", USER, "--", *places.solvent, "--version"), _OWN_ENVIRONMENT),
        *(Write(path, launcher, 0o755) for path in (places.launcher, places.on_path)),
    ]


def _user(places: Places) -> Iterator[Step]:
    try:
        home = pwd.getpwnam(USER).pw_dir
    except KeyError:
        new = ("--system", "--user-group", "--no-create-home", "--shell", "/usr/sbin/nologin")
        yield Run(("useradd", *new, "--home-dir", str(places.home), USER))
    else:
        if Path(home) != places.home:
            fix = "Log in as that user, and install its own service without sudo."
            raise SolventError(f"There is already a user {USER}, whose home is {home}.", fix)
    # Others may pass through, as the launcher does. Each venture's own folder is closed to them.
    yield Run(("install", "-d", "-m", "711", "-o", USER, "-g", USER, str(places.home)))


def install(places: Places, folders: Sequence[Folder], port: int | None) -> list[Step]:
    """The steps to serve these ventures, beside any that are served already."""
    before = places.served()
    for folder in folders:
        _require_servable(places, folder, is_new=folder.root not in before.ventures)
    ventures = tuple(dict.fromkeys((*before.ventures, *(folder.root for folder in folders))))
    return _serve(places, Served(ventures, port or before.port))


def uninstall(places: Places, folders: Sequence[Path]) -> list[Step]:
    """Those named, or all. The ventures, the user and the launcher stay, so that commands still work."""
    before, named = places.served(), {folder.resolve() for folder in folders}
    if strangers := named - set(before.ventures):
        raise SolventError(f"The service does not run {min(strangers)}.", "See `solvent service status`.")
    if not before.ventures:
        raise SolventError("The service is not installed for this user.", "The system's service needs sudo.")
    if named and (left := tuple(venture for venture in before.ventures if venture not in named)):
        return _serve(places, Served(left, before.port))
    reload = Run((*places.systemctl, "daemon-reload"))
    return [*_retire(places, ()), Remove(places.record), reload, *web_front.steps(places, ())]


def _serve(places: Places, served: Served) -> list[Step]:
    texts, systemctl = units.texts(places, served), places.systemctl
    folders = [Folder.at(venture) for venture in served.ventures]
    started = [units.RUN, *(name for name in texts if name.endswith(".timer"))]
    steps: list[Step] = [Run((*systemctl, "show", "--property=Version"), _NEEDS_SYSTEMD), *prepare(places, served)]
    # Without polkit a user may not even ask for the lingering that root has given them.
    if not places.system and not (LINGERING / (user := getpass.getuser())).exists():
        steps.append(Run(("loginctl", "enable-linger", user), f"Run `sudo loginctl enable-linger {user}` first."))
    for root in map(str, served.ventures if places.system else ()):
        # -h: a link that an agent has left must not hand its target over too.
        steps += [Run(("chown", "-hR", f"{USER}:{USER}", root)), Run(("chmod", "700", root))]
    return [
        *steps,
        *_retire(places, list(texts)),
        *(Write(places.units / name, text) for name, text in texts.items()),
        Write(places.record, served.text()),
        Run((*systemctl, "daemon-reload")),
        Run((*systemctl, "enable", *started)),
        Run((*systemctl, "restart", *started)),
        *(Await(folder, f"See `{places.journal(units.RUN)}`.") for folder in folders),
        *web_front.steps(places, served.ventures),
    ]


def _retire(places: Places, kept: Sequence[str]) -> Iterator[Step]:
    ours = (path for path in sorted(places.units.glob("solvent*")) if path.is_file() and _is_ours(path))
    if old := [path for path in ours if path.name not in kept]:
        yield Run((*places.systemctl, "disable", "--now", *(path.name for path in old)))
        yield from map(Remove, old)


def _require_servable(places: Places, folder: Folder, *, is_new: bool) -> None:
    root = folder.root
    if places.system and _is_hidden(places, root):
        there = shlex.quote(str(places.home / root.name))
        fix = f"`sudo mkdir -p {places.home} && sudo mv -T {shlex.quote(str(root))} {there}`"
        raise SolventError(f"The service cannot see {root}.", f"Move it with {fix}, and install {there}.")
    if is_new and locks.is_held(folder.run_lock):
        raise SolventError(f"`solvent run` is already up for {root}.", "End that first: a shift under way will resume.")
    # The database stays closed, since root would leave files in it that the service cannot write.
    with open_venture(root, environ={}) as venture:
        vault_keys = {vault.key(venture) for vault in venture.parts(Vault)}
        for name in vault_keys or {model.key for model in venture.settings.models.values() if model.key}:
            if not venture.secrets.get(name):
                fix = f"Add a line {name}=... to {folder.env}: the service does not have your shell's environment."
                raise SolventError(f"The secret {name} is not in .env.", fix)


def _is_hidden(places: Places, path: Path) -> bool:
    return any(path.is_relative_to(places.root / name) for name in _HIDDEN)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return units.MARK.encode() in file.read(200)


def states(places: Places, venture: Path | None = None) -> list[UnitState]:
    """Of every unit, or of those that serve one venture."""
    names = units.texts(places, Served((venture,)) if venture else places.served())
    shown = call(
        (*places.systemctl, "show", "--property=Id,LoadState,ActiveState,UnitFileState", *names), _NEEDS_SYSTEMD
    )
    blocks = (dict(row.split("=", 1) for row in block.splitlines()) for block in shown.strip().split("\n\n"))
    return [_state(block) for block in blocks]


def _state(unit: dict[str, str]) -> UnitState:
    name, active = unit["Id"], unit["ActiveState"]
    if unit["LoadState"] != "loaded":
        return UnitState(name, unit["LoadState"], False)
    if name != units.RUN and name.endswith(".service"):  # it runs only when its timer says
        return UnitState(name, "failed" if active == "failed" else "ready", active != "failed")
    if unit["UnitFileState"] != "enabled":
        return UnitState(name, f"{active}, and will not start at boot", False)
    return UnitState(name, active, active == "active")
