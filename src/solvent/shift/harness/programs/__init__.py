"""One file for each coding agent. A new one also needs its name in `core.settings.agents.Harness`."""

from solvent.core.settings.agents import Harness
from solvent.shift.harness.program import Program
from solvent.shift.harness.programs import claude_code, codex, opencode

PROGRAMS: dict[Harness, Program] = {
    "codex": codex.PROGRAM,
    "claude-code": claude_code.PROGRAM,
    "opencode": opencode.PROGRAM,
}
