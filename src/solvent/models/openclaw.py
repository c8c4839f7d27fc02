"""An OpenClaw gateway, used as a model. Its own tools would run outside the sandbox, so they must be off."""

from dataclasses import replace

import httpx2
from pydantic_ai.messages import ModelResponse

from solvent.core.settings.models import ModelSettings
from solvent.models import provider_errors
from solvent.models.bodies import Json
from solvent.models.faults import Fault

_PREFIX = "solvent_"
"""The gateway refuses a client's `read`, `write` or `edit`, even while its own are off."""
_FIELDS = ("model", "max_output_tokens")
_TOOLS_OFF = 'Set "tools": {"deny": ["*"], "toolSearch": false, "codeMode": false} in openclaw.json.'


class SettingsCheck:
    """Reads OpenClaw's settings, to be sure that its own tools are off."""

    def __init__(self, settings: ModelSettings) -> None:
        self.http = httpx2.AsyncClient(timeout=30, trust_env=False)
        self._url = settings.url.removesuffix("/v1") + "/api/v1/admin/rpc"

    async def fault(self, key: str | None) -> Fault | None:
        """Asked before every call, because a gateway takes up new settings while it runs."""
        responses = []
        for method in ("config.get", "agents.list"):
            headers = {"authorization": f"Bearer {key}"} if key else {}
            try:
                response = await self.http.post(self._url, json={"method": method, "params": {}}, headers=headers)
            except httpx2.RequestError as error:
                return Fault("transient", f"Could not reach the OpenClaw gateway: {error!r}")
            if response.status_code == 404:
                return _refused("Run `openclaw plugins enable admin-http-rpc`, so that Solvent can read its settings.")
            if not response.is_success:
                fault = provider_errors.fault(response.status_code, response.text, response.headers, None)
                return replace(fault, maybe_billed=False)
            responses.append(response)
        try:
            fix = _fix(*(response.json()["payload"] for response in responses))
        except (ValueError, LookupError, TypeError, AttributeError):
            fix = "Its settings could not be read. Use OpenClaw 2026.9 or later."
        return _refused(fix) if fix else None


def _refused(fix: str) -> Fault:
    return Fault("no_access", f"The OpenClaw gateway is not shown to have its own tools off. {fix}")


def _fix(snapshot: Json, roster: Json) -> str | None:
    tools = snapshot["config"].get("tools", {})
    if "*" not in tools.get("deny", ()) or tools.get("toolSearch") is not False or tools.get("codeMode") is not False:
        return _TOOLS_OFF
    if snapshot["appliedConfigHash"] != snapshot["configRevisionHash"]:
        return "Restart it: it has not taken up its latest settings."
    # Other runtimes, such as Codex, bring tools of their own, and a fallback model can select one.
    for agent in roster["agents"]:
        if agent["agentRuntime"]["id"] != "openclaw":
            return f'Set "agentRuntime": {{"id": "openclaw"}} on the provider of its agent "{agent["id"]}".'
        if agent.get("model", {}).get("fallbacks"):
            return f'Remove the fallback models of its agent "{agent["id"]}".'
    return None


def dialect(request: Json) -> Json:
    """The gateway refuses fields that it does not know, and messages with no `type`."""
    return {
        **{name: request[name] for name in _FIELDS},
        "input": [_item(item) for item in request["input"] if item.get("type") != "reasoning"],
        "tools": [{**tool, "name": _PREFIX + tool["name"]} for tool in request.get("tools", ())],
    }


def _item(item: Json) -> Json:
    if item.get("type") == "function_call":
        made = {"call_id": item["call_id"], "name": _PREFIX + item["name"], "arguments": item["arguments"]}
        return {"type": "function_call", **made}
    if "role" not in item:
        return item
    content = item["content"]
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
    return {"type": "message", "role": item["role"], "content": text}


def unprefix(response: ModelResponse) -> None:
    for call in response.tool_calls:
        call.tool_name = call.tool_name.removeprefix(_PREFIX)
