"""OpenCode."""

import json
from collections.abc import Iterator
from typing import Any

from solvent.core.settings.models import Api, ModelSettings
from solvent.shift.harness import program
from solvent.shift.harness.program import Began, Complaint, Ended, Launch, Program, Report

_PROVIDERS: dict[Api, str] = {
    "anthropic": "anthropic",
    "openai-responses": "openai",
    "openai-chat": "openai-compatible",
}
_SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")


def _launch(model: ModelSettings, _instructions: str) -> Launch:
    provider = _PROVIDERS[model.api]
    limit = {"context": model.context_tokens, "output": model.max_output_tokens}
    served = {
        "npm": f"@ai-sdk/{provider}",
        "options": {"baseURL": f"{program.URL}/v1", "apiKey": "none"},
        "models": {model.name: {"limit": limit}},
    }
    tools = {"type": "remote", "url": program.MCP_URL, "oauth": False, "timeout": program.LONGEST_ACTION_S * 1000}
    config = {
        "provider": {provider: served},
        "enabled_providers": [provider],
        **dict.fromkeys(("model", "small_model"), f"{provider}/{model.name}"),
        "mcp": {program.SERVER: tools},
        "instructions": [program.INSTRUCTIONS],
        "permission": "allow",
        "snapshot": False,
        "share": "disabled",
        "autoupdate": False,
    }
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
        **{f"XDG_{kind}_HOME": f"{program.FOLDER}/{kind.lower()}" for kind in ("CONFIG", "DATA", "STATE")},
        # It would install a package for plugins at each start. The commands that it runs may use npm.
        "npm_config_offline": "true",
        "BASH_ENV": f"{program.FOLDER}/scripts.sh",
    }
    scripts = "unset npm_config_offline XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME BASH_ENV\n"
    return Launch(["run", "--format", "json", "--title", "shift"], env, {"scripts.sh": scripts})


def _read(line: Any) -> Iterator[Report]:
    match line:
        case {"type": "tool_use", "part": {"callID": call, "tool": tool, "state": state}}:
            if not tool.startswith(f"{program.SERVER}_"):
                ok = state["status"] == "completed" and not state.get("metadata", {}).get("exit")
                yield Began(call, tool, state.get("input"))
                yield Ended(call, state.get("output") or state.get("error") or "", ok)
        case {"type": "error", "error": {"data": {"message": message}}}:
            yield Complaint(message)


PROGRAM = Program(
    title="OpenCode",
    command="opencode",
    package="opencode-ai",
    native="opencode-linux-*/bin/opencode",
    apis=tuple(_PROVIDERS),
    subagent_header="x-parent-session-id",
    memory_mb=650,
    launch=_launch,
    read=_read,
)
