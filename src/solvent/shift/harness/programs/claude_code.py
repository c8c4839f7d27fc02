"""Anthropic's Claude Code."""

import json
from collections.abc import Iterator
from typing import Any

from solvent.core.settings.models import ModelSettings
from solvent.models import gateway
from solvent.shift.harness import program
from solvent.shift.harness.program import Began, Complaint, Ended, Launch, Program, Report

_TOOLS = "Agent,Bash,Edit,Read,Write,TaskStop"
"""The rest are hosted, or plan beyond the shift. Each would be paid for at every step."""
_SIDE_MODELS = ("ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL")


def _launch(model: ModelSettings, _instructions: str) -> Launch:
    servers = {"mcpServers": {program.SERVER: {"type": "http", "url": program.MCP_URL}}}
    arguments = [
        *("-p", "--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions"),
        *("--model", model.name, "--append-system-prompt-file", program.INSTRUCTIONS),
        *(("--effort", model.reasoning) if model.reasoning and model.reasoning not in ("none", "minimal") else ()),
        *("--strict-mcp-config", "--mcp-config", json.dumps(servers), "--tools", _TOOLS),
    ]
    env = {
        "ANTHROPIC_BASE_URL": program.URL,
        **dict.fromkeys((*_SIDE_MODELS, "CLAUDE_CODE_SUBAGENT_MODEL"), model.name),
        "CLAUDE_CONFIG_DIR": program.FOLDER,
        "CLAUDE_ENV_FILE": f"{program.FOLDER}/scripts.sh",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(model.max_output_tokens),
        "CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(model.context_tokens),
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "ENABLE_TOOL_SEARCH": "false",
        "MCP_TOOL_TIMEOUT": str(program.LONGEST_ACTION_S * 1000),
    }
    return Launch(arguments, env, {"scripts.sh": f"export ANTHROPIC_BASE_URL={gateway.URL}\n"})


def _read(line: Any) -> Iterator[Report]:
    match line:
        case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
            for block in blocks:
                if block["type"] == "tool_use" and not block["name"].startswith(f"mcp__{program.SERVER}__"):
                    yield Began(block["id"], block["name"], block["input"])
                elif block["type"] == "tool_result":
                    shown = block.get("content", "")
                    text = shown if isinstance(shown, str) else "\n".join(part.get("text", "") for part in shown)
                    yield Ended(block["tool_use_id"], text, not block.get("is_error"))
        case {"type": "result", "is_error": True, "result": text}:
            yield Complaint(text)


PROGRAM = Program(
    title="Claude Code",
    command="claude",
    package="@anthropic-ai/claude-code",
    native="claude-code-linux-*/claude",
    apis=("anthropic",),
    subagent_header="x-claude-code-agent-id",
    memory_mb=135,
    launch=_launch,
    read=_read,
)
