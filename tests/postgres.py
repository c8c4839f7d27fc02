"""A real PostgreSQL server in a temporary folder, as root or as an ordinary user."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

# PostgreSQL refuses to be root, so root runs it as `nobody`.
NOT_ROOT = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
# Each test's schema is hundreds of files, which a disk takes minutes to delete.
ROOMY_MEMORY = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 8 << 30 else None


class Postgres:
    def __init__(self, host="127.0.0.1", durable=False):
        self._bin = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: int(path.parent.name))
        self._folder = Path(tempfile.mkdtemp(prefix="solvent-postgres-", dir=None if durable else ROOMY_MEMORY))
        with socket.create_server((host, 0)) as free:
            port = free.getsockname()[1]
        self._options = f"-h {host} -p {port} -k '' -c max_connections=300 -c fsync={'on' if durable else 'off'}"
        self.url = f"postgresql://solvent@{host}:{port}/postgres"
        self._run("initdb", "--auth=trust", "--username=solvent", "--encoding=UTF8", "--no-sync")
        with (self._folder / "pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet trust\n")

    def _run(self, program, *args):
        command = [*NOT_ROOT, self._bin / program, "-D", self._folder, *args]
        subprocess.run(command, check=True, cwd="/", stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", self._options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)
