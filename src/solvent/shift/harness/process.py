"""One run of a program in the sandbox. Its output is the agent's word, and is trusted no further."""

import json
import re
from collections import deque
from contextlib import suppress

from solvent.core.settings.models import ModelSettings
from solvent.core.text import line
from solvent.sandbox.box import Sandbox
from solvent.sandbox.session import has_input
from solvent.shift.harness import installed
from solvent.shift.harness.program import FOLDER, INSTRUCTIONS, Began, Complaint, Ended, Program, Report

_LONGEST_LINE = 8_000_000
_MOST_READS = 64
_PROMPT = f"{FOLDER}/prompt.md"
# What it leaves running may keep its output open, so its end is announced.
_WRAPPER = f'"$@" < {_PROMPT}; printf "\\nsolvent-exit %d\\n" $?'
_EXIT = re.compile(rb"solvent-exit (\d{1,3})")


class Process:
    def __init__(self, box: Sandbox, program: Program, model: ModelSettings, instructions: str, prompt: str) -> None:
        self.is_over = False
        self.exit_code: int | None = None
        """Stays None if the whole sandbox was ended."""
        self._program = program
        self._complaints: deque[str] = deque(maxlen=4)
        self._partial = b""
        launch = program.launch(model, instructions)
        files = {f"{FOLDER}/{name}": text for name, text in launch.files.items()}
        for path, text in {**files, INSTRUCTIONS: instructions, _PROMPT: prompt}.items():
            box.write(path, text)
        env = [f"{name}={value}" for name, value in launch.env.items()]
        command = ["/usr/bin/env", *env, f"{installed.INSIDE}/{program.command}", *launch.arguments]
        self._output = box.attach(["/bin/bash", "-c", _WRAPPER, "bash", *command])

    @property
    def complaint(self) -> str:
        """Its last errors."""
        return line(" ".join(self._complaints), 800) or "It gave no reason."

    def wait(self, seconds: float) -> None:
        has_input(self._output, seconds)

    def read(self) -> list[Began | Ended]:
        """What it has reported since the last call. It does not wait."""
        reports: list[Report] = []
        for _ in range(_MOST_READS):
            if self.is_over or not has_input(self._output, 0):
                break
            data = self._output.recv(1 << 18)
            self.is_over = not data
            *lines, partial = (self._partial + data).split(b"\n")
            self._partial = partial[:_LONGEST_LINE]
            for whole in filter(None, lines):
                reports += self._reports_in(whole)
        self._complaints += (line(str(it.text), 400) for it in reports if isinstance(it, Complaint))
        return [report for report in reports if not isinstance(report, Complaint)]

    def close(self) -> None:
        self.is_over = True
        self._output.close()

    def _reports_in(self, whole: bytes) -> list[Report]:
        if exited := _EXIT.fullmatch(whole):
            self.is_over, self.exit_code = True, int(exited[1])
        elif not whole.startswith(b"{"):
            return [Complaint(whole[:400].decode(errors="replace"))]
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return list(self._program.read(json.loads(whole)))
        return []
