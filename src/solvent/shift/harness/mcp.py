"""Solvent's tools, served over MCP's streamable HTTP with plain JSON replies."""

import json
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from solvent.models.gateway.connection import Refused, Request, Response
from solvent.models.turns import ToolCall, ToolSpec
from solvent.shift.harness.program import SERVER
from solvent.shift.tools import Result

_VERSION = "2025-06-18"


def _listed(spec: ToolSpec) -> dict[str, object]:
    return {"name": spec.name, "description": spec.description, "inputSchema": spec.parameters}


@dataclass
class Server:
    specs: Sequence[ToolSpec]
    use: Callable[[ToolCall], Result]
    was_listed: bool = False

    def answer(self, request: Request) -> Response:
        if request.method != "POST":
            raise Refused("This server takes only POST.", status=405)
        try:
            message = json.loads(request.body)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            raise Refused("Send one JSON-RPC message.")
        if "id" not in message:
            return Response(202)
        result = self._result(message)
        error = {"code": -32601, "message": "No such method, or bad parameters."}
        outcome = {"error": error} if result is None else {"result": result}
        return Response.json({"jsonrpc": "2.0", "id": message["id"], **outcome})

    def _result(self, message: object) -> object:
        match message:
            case {"method": "initialize"}:
                about = {"name": SERVER, "version": "1"}
                return {"protocolVersion": _VERSION, "capabilities": {"tools": {}}, "serverInfo": about}
            case {"method": "ping"}:
                return {}
            case {"method": "tools/list"}:
                self.was_listed = True
                return {"tools": [_listed(spec) for spec in self.specs]}
            case {"method": "tools/call", "params": {"name": str(name)} as given}:
                result = self.use(ToolCall("", name, json.dumps(given.get("arguments") or {})))
                content = [{"type": "text", "text": result.text}]
                if result.png:
                    content.append({"type": "image", "mimeType": "image/png", "data": b64encode(result.png).decode()})
                return {"content": content, "isError": not result.ok}
        return None
