"""The scripted model's replies, in whichever program's tools it is offered."""

import json

from solvent.rehearsal.services.model import call, calls
from tests.connectors.mail.office import ANN, PITCH


def _named(seen, *names):
    return next(tool for tool in seen.tools if tool.removeprefix("mcp__").removeprefix("solvent").lstrip("_") in names)


def run(command):
    def reply(seen):
        tool = _named(seen, "Bash", "bash", "exec_command", "exec")
        if tool == "exec":
            return call(tool, input=f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)")
        return call(tool, cmd=command) if tool == "exec_command" else call(tool, command=command, description="Run")

    return reply


def mail(seen):
    return call(_named(seen, "act"), action="mail.send", args={"to": ANN, "subject": "Broken links", "body": PITCH})


def finish(seen):
    return call(_named(seen, "finish"), summary="Done.", next_action="Wait for Ann.")


def is_subagent(seen):
    """Codex gives its task in a message from the first agent."""
    return any(
        "Subtask" in turn.text or "NEW_TASK\nTask name" in turn.text for turn in seen.turns if turn.role == "user"
    )


def five_subagents(seen):
    tool = _named(seen, "Agent", "Task", "task", "spawn_agent")
    if tool == "spawn_agent":
        return calls(*(call(tool, message=f"Subtask {n}", task_name=f"part_{n}", fork_turns="none") for n in range(5)))
    kind = "general" if tool == "task" else "general-purpose"
    return calls(*(call(tool, description="Work", prompt=f"Subtask {n}", subagent_type=kind) for n in range(5)))
