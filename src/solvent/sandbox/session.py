"""One run of bubblewrap with the executor inside it, from start to kill, and the watchdog that enforces limits."""

import json
import os
import select
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Literal

from solvent.core.errors import SolventError
from solvent.sandbox import processes
from solvent.sandbox.bubblewrap import Launch, Mount

EndedBy = Literal["timeout", "memory", "processes", "disk", "stopped", "sandbox"]

_START_S = 30
_WATCH_EVERY_S = 0.05
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Lost(Exception):
    """The executor died, or sent something unexpected."""


class Session:
    """Starting registers the sandbox and runs no agent code."""

    def __init__(
        self,
        registry: Path,
        mounts: Sequence[Mount],
        files: Mapping[str, str],
        env: Mapping[str, str],
        ports: Sequence[int],
    ) -> None:
        self._cause: EndedBy | None = None
        self._over = threading.Event()
        self._lock = threading.Lock()
        with ExitStack() as cleanup:
            # bubblewrap dies with the thread that started it, so that thread must last as long as the session.
            self._threads = cleanup.enter_context(ThreadPoolExecutor(1, "sandbox"))
            self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            cleanup.enter_context(self.channel).settimeout(_START_S)
            with theirs:
                bwrap, info = self._launch(registry, mounts, files, theirs)
            cleanup.enter_context(bwrap)
            cleanup.callback(bwrap.kill)
            self.proc, *listeners = self._begin(bwrap, env, ports)
            cleanup.callback(os.close, self.proc)
            self.listeners = [cleanup.enter_context(socket.socket(fileno=fd)) for fd in listeners]
            self._entry = _register(registry, json.loads(info)["child-pid"], bwrap.pid)
            self._cleanup = cleanup.pop_all()
        self._watchers: list[threading.Thread] = []

    def watch(self, breach: Callable[[], EndedBy | None]) -> None:
        """Call `breach` many times a second from a new thread, and kill the sandbox when it names a limit."""

        def keep_watch() -> None:
            cause = None
            try:
                while not cause and not self._over.wait(_WATCH_EVERY_S):
                    cause = breach()
            finally:  # A sandbox must not outlive a watchdog that failed.
                self.kill(cause or "sandbox")

        self._watchers.append(threading.Thread(target=keep_watch, name="watchdog", daemon=True))
        self._watchers[-1].start()

    def send(self, *fields: str, fd: int | None = None) -> None:
        try:
            socket.send_fds(self.channel, ["\0".join(fields).encode(errors="replace")], [] if fd is None else [fd])
        except OSError as error:
            raise Lost from error

    def receive(self) -> int | str:
        """The executor's next reply: a number, or the reason for a failure."""
        try:
            reply = self.channel.recv(200)
        except OSError as error:
            raise Lost from error
        if reply.isdigit() and len(reply) <= 3:
            return int(reply)
        if reply.startswith(b"!"):
            return reply[1:].decode(errors="replace")
        raise Lost

    def is_ready(self) -> bool:
        """Whether it can take a request. Output between requests means that the executor has failed."""
        return not self._over.is_set() and not has_input(self.channel, 0)

    def kill(self, cause: EndedBy) -> EndedBy:
        """End every process, and return the first cause that there was."""
        with self._lock:
            if self._cause is None:
                self._cause = cause if self._entry.exists() else "stopped"
                self._over.set()
                processes.kill(self._entry)
            return self._cause

    def close(self) -> None:
        self.kill("sandbox")
        for watcher in self._watchers:
            watcher.join()
        self._cleanup.close()

    def _launch(
        self, registry: Path, mounts: Sequence[Mount], files: Mapping[str, str], channel: socket.socket
    ) -> tuple["subprocess.Popen[bytes]", bytes]:
        info, their_info = os.pipe()
        with os.fdopen(info, "rb") as report:
            with ExitStack() as opened:
                opened.callback(os.close, their_info)
                launch = Launch(opened, registry, mounts, files)
                command = launch.command(their_info)
                bwrap = self._threads.submit(
                    lambda: subprocess.Popen(
                        command,
                        stdin=channel.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.PIPE,
                        pass_fds=[their_info, *launch.fds],
                        env={"PATH": os.defpath},
                        cwd="/",
                        start_new_session=True,
                    )
                ).result()
            return bwrap, report.read()

    def _begin(self, bwrap: "subprocess.Popen[bytes]", env: Mapping[str, str], ports: Sequence[int]) -> list[int]:
        with suppress(Lost, OSError):
            self.send("begin", " ".join(map(str, ports)), *(f"{name}={value}" for name, value in env.items()))
            if fds := socket.recv_fds(self.channel, 200, 1 + len(ports))[1]:
                for fd in fds:
                    os.set_inheritable(fd, False)
                return fds
        bwrap.kill()
        raise start_failure(bwrap.communicate()[1].decode(errors="replace").strip())


@contextmanager
def accepting(
    listener: socket.socket, serve: Callable[[Iterator[socket.socket], threading.Event], None]
) -> Iterator[None]:
    """Once a program connects, runs `serve` in a thread. It gets the clients, and an event for the block's end."""
    ending = threading.Event()

    def clients() -> Iterator[socket.socket]:
        while not ending.is_set():
            try:
                yield listener.accept()[0]
            except OSError:  # The listener was shut down, or descriptors ran short for a moment.
                ending.wait(0.1)

    def run() -> None:
        if first := next(coming := clients(), None):
            serve(chain([first], coming), ending)

    thread = threading.Thread(target=run, name="listener", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()


def has_input(connection: socket.socket, wait_s: float) -> bool:
    """Whether the other end has sent something, or closed the connection."""
    events = select.poll()
    events.register(connection, select.POLLIN)
    return bool(events.poll(wait_s * 1000))


def _register(registry: Path, first: int, bwrap: int) -> Path:
    try:
        # When the host runs out of memory, the kernel should take the agent's programs and leave Solvent.
        Path(f"/proc/{first}/oom_score_adj").write_text("1000")
        return processes.register(registry, first, bwrap)
    except OSError as error:
        cause = f"The sandbox cannot be recorded in {registry}, so a stop could not find it: {error.strerror}."
        raise SolventError(cause, "Check that the disk has room and that the folder can be written.") from error


def start_failure(said: str, apparmor: Path = _APPARMOR) -> SolventError:
    """What bubblewrap said when it failed, with the fix."""
    if "Unknown option" in said:
        fix = "This bubblewrap is too old. Run `sudo apt-get update && sudo apt-get install bubblewrap`."
    elif not any(sign in said for sign in ("namespace", "uid map", "not permitted", "Permission denied")):
        fix = "Run `solvent doctor`."
    elif apparmor.exists() and apparmor.read_text().strip() == "1":
        fix = (
            "AppArmor forbids it. Run `sudo apt-get install apparmor-profiles && sudo install -m 644 "
            "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
            "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
        )
    else:
        fix = (
            "It needs user namespaces. Run `sudo sysctl -w user.max_user_namespaces=15000` and, on Debian, "
            "`sudo sysctl -w kernel.unprivileged_userns_clone=1`. In Docker, run as an ordinary user with "
            "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined`."
        )
    return SolventError(f"The sandbox cannot start: {said.rstrip('.') or 'bubblewrap gave no reason'}.", fix)
