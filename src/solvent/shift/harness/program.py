"""What Solvent must know of a coding agent: how to start it, and how to read its output."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from solvent.core.settings.models import Api, ModelSettings

PORT = 3130
URL = f"http://localhost:{PORT}"
"""The program's own gateway. Scripts that it runs use the usual one, so that their calls are not steps."""
MCP_URL = f"{URL}/mcp"
SERVER = "solvent"
FOLDER = "/tmp/harness"
"""Its settings and state, which end with the shift."""
INSTRUCTIONS = f"{FOLDER}/instructions.md"
LONGEST_ACTION_S = 1800


@dataclass(frozen=True)
class Launch:
    """The prompt comes on standard input."""

    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """By name within FOLDER."""


@dataclass(frozen=True)
class Began:
    """A call of one of the program's own tools."""

    id: str
    tool: str
    arguments: object


@dataclass(frozen=True)
class Ended:
    id: str
    output: str
    ok: bool


@dataclass(frozen=True)
class Complaint:
    text: str


Report = Began | Ended | Complaint


@dataclass(frozen=True, kw_only=True)
class Program:
    title: str
    command: str
    package: str
    """Its name on npm."""
    native: str
    """A pattern for the executable that npm's command starts, from the folder of its platform's package."""
    beside: Sequence[str] = ()
    """What else it needs, from the executable's folder."""
    apis: Sequence[Api]
    subagent_header: str
    """The header that marks a subagent's calls to the model."""
    memory_mb: int
    """Its peak in a short task."""
    launch: Callable[[ModelSettings, str], Launch]
    """Given the model and the standing instructions, which are also in the file INSTRUCTIONS."""
    read: Callable[[Any], Iterable[Report]]
    """Given one line of its output, parsed as JSON. It leaves out calls to Solvent's tools."""
