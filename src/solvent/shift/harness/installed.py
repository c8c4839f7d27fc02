"""Finds the owner's copy of a program, and the few files of it that a sandbox is shown."""

import os
import shutil
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.sandbox.bubblewrap import Mount
from solvent.shift.harness.program import Program

INSIDE = "/run/solvent/harness/bin"
_USUAL_FOLDERS = (".local/bin", ".npm-global/bin", ".opencode/bin", ".bun/bin", ".nvm/versions/node/*/bin")
"""In the owner's home. A service's PATH has none of them."""


def find(program: Program) -> Path:
    """The executable itself, so that it needs no Node."""
    usual = [str(path) for pattern in _USUAL_FOLDERS for path in sorted(Path.home().glob(pattern), reverse=True)]
    found = shutil.which(program.command, path=os.pathsep.join([*os.get_exec_path(), *usual]))
    if found is None:
        fix = f"Run `npm install -g {program.package}`, or link your copy as ~/.local/bin/{program.command}."
        raise SolventError(f"{program.title} is not installed: there is no `{program.command}` on the PATH.", fix)
    command = Path(found).resolve()
    with command.open("rb") as file:
        if file.read(4) == b"\x7fELF":
            return command
    package = next((folder for folder in command.parents if folder.match(f"node_modules/{program.package}")), None)
    # npm puts the platform's package inside a global install, and beside a local one.
    places = [(package / "node_modules" / program.package).parent, package.parent] if package else []
    return next((path.resolve() for place in places for path in sorted(place.glob(program.native))), command)


def mounts(program: Program) -> list[Mount]:
    """Never the executable's folder, which may hold the owner's own files."""
    executable = find(program)
    wanted = {program.command: executable, **{name: executable.parent / name for name in program.beside}}
    return [Mount(path.resolve(), f"{INSIDE}/{name}", False) for name, path in wanted.items() if path.exists()]
