"""Where the service lives: in the system's folders under a user of its own, or in an ordinary user's."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.ops.service import SYSTEM_LAUNCHER, USER_LAUNCHER

USER = "solvent"


@dataclass(frozen=True)
class Served:
    ventures: tuple[Path, ...] = ()
    port: int | None = None

    def text(self) -> str:
        return json.dumps({"ventures": list(map(str, self.ventures)), "port": self.port}) + "\n"


@dataclass(frozen=True)
class Places:
    system: bool
    root: Path
    """The file system's root for the system's service, and the home folder for a user's."""
    python: Path = Path(sys.executable)

    @classmethod
    def own(cls) -> "Places":
        """What this user can install."""
        if os.geteuid() == 0:
            return cls(True, Path("/"))
        if Path.home() == cls(True, Path("/")).home:
            raise SolventError("Only root can change the service.", "Run `sudo solvent service ...`.")
        return cls(False, Path.home())

    @classmethod
    def installed(cls) -> "Places | None":
        return next((at for at in (cls(False, Path.home()), cls(True, Path("/"))) if at.served().ventures), None)

    @property
    def home(self) -> Path:
        return self.root / "var/lib" / USER if self.system else self.root

    @property
    def units(self) -> Path:
        return self.root / ("etc/systemd/system" if self.system else ".config/systemd/user")

    @property
    def launcher(self) -> Path:
        return self.root / (SYSTEM_LAUNCHER if self.system else USER_LAUNCHER)

    @property
    def on_path(self) -> Path:
        """The system's launcher again, as the `solvent` that people type."""
        return self.root / "usr/local/bin/solvent"

    @property
    def record(self) -> Path:
        return self.launcher.with_name("service.json")

    @property
    def solvent(self) -> tuple[str, ...]:
        return (str(self.python), "-P", "-m", "solvent")

    @property
    def systemctl(self) -> tuple[str, ...]:
        return ("systemctl",) if self.system else ("systemctl", "--user")

    def journal(self, unit: str) -> str:
        return f"sudo journalctl -u {unit}" if self.system else f"journalctl --user -u {unit}"

    def served(self) -> Served:
        if not self.record.exists():
            return Served()
        try:
            kept = json.loads(self.record.read_bytes())
            return Served(tuple(map(Path, kept["ventures"])), kept["port"])
        except (ValueError, LookupError, TypeError) as error:
            raise SolventError(f"{self.record} is damaged.", "Delete it, and install the service again.") from error
