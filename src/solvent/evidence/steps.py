"""One thing that an agent did, in the form that the loop and stall detectors read."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Step:
    tool: str
    input: Any
    """The arguments, or their raw text if they were malformed."""
    output: object = None
    """What came back; None if that was not recorded."""
    time: datetime | None = None
    shift: object = None
    seconds: float = 0
    """How long the call took; 0 if nobody measured it."""
    ok: bool = True
    """False if the runtime said that the call failed or was refused."""

    def argument(self, *names: str) -> str:
        """The first of these arguments that is text, since each runtime has its own names for them."""
        if isinstance(self.input, dict):
            for name in names:
                if isinstance(value := self.input.get(name), str):
                    return value
        return ""

    @property
    def path(self) -> str:
        return self.argument("path", "file_path", "file", "filename")

    @property
    def command(self) -> str:
        if isinstance(self.input, str):
            return self.input if self.tool.lower() in SHELLS else ""
        return self.argument("command", "cmd")

    @property
    def writes(self) -> bool:
        """Whether this is a tool that changes a file."""
        tool = self.tool.lower()
        return "write" in tool or "edit" in tool or "patch" in tool or tool in ("create_file", "append", "append_file")


SHELLS = frozenset({"shell", "bash", "sh", "exec", "terminal", "run", "run_command", "execute_bash"})


def text_of(value: object) -> str:
    """The values in any JSON, a line each, in an order that does not depend on how the keys were written."""
    if isinstance(value, str):
        return value
    lines, left = [], [value]
    while left:  # A loop, since a model can nest its arguments deeper than Python can recurse.
        item = left.pop()
        if isinstance(item, dict):
            left += [item[key] for key in sorted(item, reverse=True)]
        elif isinstance(item, list):
            left += reversed(item)
        elif item is not None:
            lines.append(str(item))
    return "\n".join(lines)


def gist(step: Step, width: int = 70) -> str:
    """The step on one short line, for people."""
    detail = " ".join((step.command or step.path or text_of(step.input))[: 4 * width].split())
    line = detail if step.command else f"{step.tool[:width]} {detail}".strip()
    return visible(line if len(line) <= width else line[: width - 1] + "…")


def visible(line: str) -> str:
    """Replaces control characters, so that a history cannot send commands to the terminal."""
    return line if line.isprintable() else "".join(char if char.isprintable() else "?" for char in line)
