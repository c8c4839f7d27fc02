"""Runs git on the trusted side. It never runs a hook, asks a question, or has a token among its arguments."""

import os
import subprocess
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.core.secrets import REDACTED


class NotInstalled(SolventError):
    def __init__(self) -> None:
        super().__init__("git is not installed.", "Install it.")


class Git:
    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str],
        settings: Mapping[str, str] = {},
        token: str = "",
        patience_s: float | None = None,
    ) -> None:
        """`folder` is never a workspace. Git reads the owner's own settings only if `environment` has their HOME."""
        self.folder, self._patience_s = folder, patience_s
        settings = {"core.hooksPath": os.devnull, **settings}
        login = b64encode(f"x-access-token:{token}".encode()).decode()
        self._secrets = (login, token) if token else ()
        if token:  # in the environment, since a command line is open to every user of the machine
            settings |= {"http.extraHeader": f"Authorization: Basic {login}", "http.followRedirects": "false"}
        self.environment = {
            **environment,
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
            **{f"GIT_CONFIG_KEY_{n}": key for n, key in enumerate(settings)},
            **{f"GIT_CONFIG_VALUE_{n}": value for n, value in enumerate(settings.values())},
            "GIT_CONFIG_COUNT": str(len(settings)),
        }

    def run(self, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """The caller checks the exit code. Raises NotInstalled, or `subprocess.TimeoutExpired`."""
        try:
            # In a session of its own, SSH has no terminal on which to wait for an answer.
            return subprocess.run(
                ["git", *words],
                cwd=self.folder,
                env=self.environment,
                input=given,
                capture_output=True,
                timeout=self._patience_s,
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise NotInstalled from error

    def quotable(self, output: bytes) -> str:
        """Git's output as text for an error, without the token, which a server may repeat."""
        text = output.decode(errors="replace")
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text
