"""OpenAI's Codex."""

import json
from collections.abc import Iterator
from typing import Any

from solvent.core.settings.models import ModelSettings
from solvent.shift.harness import program
from solvent.shift.harness.program import Began, Complaint, Ended, Launch, Program, Report


def _launch(model: ModelSettings, instructions: str) -> Launch:
    settings = {
        "model": model.name,
        "model_context_window": model.context_tokens,
        **({"model_reasoning_effort": model.reasoning} if model.reasoning else {}),
        "developer_instructions": instructions,
        "model_provider": "solvent",
        "model_providers.solvent.name": "Solvent",
        "model_providers.solvent.base_url": f"{program.URL}/v1",
        "model_providers.solvent.wire_api": "responses",
        "model_providers.solvent.stream_idle_timeout_ms": int(model.timeout_s + 60) * 1000,
        f"mcp_servers.{program.SERVER}.url": program.MCP_URL,
        f"mcp_servers.{program.SERVER}.required": True,
        f"mcp_servers.{program.SERVER}.tool_timeout_sec": program.LONGEST_ACTION_S,
        # With a model that it knows, it would hide these tools behind a search.
        "features.code_mode.direct_only_tool_namespaces": [f"mcp__{program.SERVER}"],
        "web_search": "disabled",
        "features.plugins": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "check_for_update_on_startup": False,
    }
    config = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
    # Its own sandbox cannot start inside ours.
    arguments = ["exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "-"]
    return Launch(arguments, {"CODEX_HOME": program.FOLDER}, {"config.toml": config.replace("\x7f", "")})


def _read(line: Any) -> Iterator[Report]:
    match line:
        case {"type": stage, "item": {"type": "command_execution", "id": call, "command": command} as item}:
            yield Began(call, "shell", {"command": command})
            if stage == "item.completed":
                yield Ended(call, item.get("aggregated_output") or "", item.get("exit_code") == 0)
        case {"type": "item.completed", "item": {"type": "file_change", "id": call, "changes": changes} as item}:
            yield Began(call, "edit", {"path": " ".join(change["path"] for change in changes)})
            yield Ended(call, item["status"], item["status"] == "completed")
        case {"type": "turn.failed", "error": {"message": message}}:
            yield Complaint(message)


PROGRAM = Program(
    title="Codex",
    command="codex",
    package="@openai/codex",
    native="codex-linux-*/vendor/*/*/codex",
    beside=("codex-code-mode-host", "../codex-path", "../codex-package.json"),
    apis=("openai-responses",),
    subagent_header="x-openai-subagent",
    memory_mb=200,
    launch=_launch,
    read=_read,
)
