"""A stand-in for Cloudflare Workers with static assets. It serves each site at /sites/HOST/."""

import json
from base64 import b64decode
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from solvent.rehearsal.services.server import Request, Response, Service

TOKEN = "stand-in-cloudflare-token-0123456789"
ACCOUNT = "0123456789abcdef0123456789abcdef"
SUBDOMAIN = "rehearsal"
_BUCKET = 50


@dataclass
class Worker:
    files: dict[str, Response] = field(default_factory=dict)
    """By path, such as /index.html."""
    tags: list[str] = field(default_factory=list)
    served: bool = False


def _ok(result: object, status: int = 200, **more: object) -> Response:
    return Response.json({"success": True, "errors": [], "messages": [], "result": result, **more}, status)


def _error(status: int, message: str, code: int = 10000) -> Response:
    return Response.json({"success": False, "errors": [{"code": code, "message": message}], "result": None}, status)


def _parts(request: Request) -> dict[str, Response]:
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts: Any = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
    return {
        part.get_param("name", header="content-disposition"): Response(
            200, part.get_payload(decode=True), {"Content-Type": str(part["content-type"])}
        )
        for part in parts
    }


class CloudflareService(Service):
    def __init__(self, zones: tuple[str, ...] = (), token: str = TOKEN) -> None:
        super().__init__()
        self.token = token
        self.secrets = {"CLOUDFLARE_API_TOKEN": token}
        self.zones = zones
        self.workers: dict[str, Worker] = {}
        self.domains: dict[str, str] = {}
        """The Worker that each host name is attached to."""
        self.records: list[tuple[str, str]] = []
        """DNS records, each a type and a name."""
        self.deployments = 0
        self.role = "Admin"
        """The token's. An Editor cannot create or delete a Worker."""
        self.email_verified = True
        self.page_size = 50
        self._assets: dict[str, Response] = {}
        self._sessions: dict[str, dict[str, str]] = {}

    def settings(self) -> str:
        return (
            f'[cloudflare]\naccount = "{ACCOUNT}"\nbase_url = "{self.url}/client/v4"\n'
            f'site_url = "{self.url}/sites/{{host}}"\ndomains = {json.dumps(self.zones)}\n'
        )

    def handle(self, request: Request) -> Response:
        if request.path.startswith("/sites/"):
            host, _, path = request.path.removeprefix("/sites/").partition("/")
            return self._visit(host, f"/{unquote(path)}")
        route = request.path.removeprefix("/client/v4/").removeprefix(f"accounts/{ACCOUNT}/workers/").split("/")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if route == ["assets", "upload"] and bearer in self._sessions and request.query.get("base64") == "true":
            return self._upload(request, bearer)
        if bearer != self.token:
            return _error(403, "Authentication error")
        return self._scripts(request, route[1:]) if route[0] == "scripts" else self._names(request, route)

    def _visit(self, host: str, path: str) -> Response:
        worker = self.workers.get(self.domains.get(host, host.removesuffix(f".{SUBDOMAIN}.workers.dev")))
        files = worker.files if worker and (worker.served or host in self.domains) else {}
        names = (path, f"{path}.html", f"{path.rstrip('/')}/index.html")
        return next((files[name] for name in names if name in files), Response(404))

    def _scripts(self, request: Request, route: list[str]) -> Response:
        match request.method, route:
            case "GET", []:
                return self._page(request, [{"id": name, "tags": each.tags} for name, each in self.workers.items()])
            case "POST", [_, "assets-upload-session"]:
                return self._open_session(request)
            case method, [name] if self.role == "Editor" and (method == "DELETE" or name not in self.workers):
                return _error(403, "Authentication error")
            case "PUT", [_] if not self.email_verified:
                return _error(400, "You need to verify your email address to use Workers.", 10034)
            case "PUT", [name]:
                return self._deploy(name, json.loads(_parts(request)["metadata"].body))
            case "DELETE", [name] if name in self.workers:
                del self.workers[name]
                return _ok(None)
            case method, [name, "subdomain"] if name in self.workers:
                if method == "POST":
                    self.workers[name].served = request.json()["enabled"]
                return _ok({"enabled": self.workers[name].served, "previews_enabled": False})
        return _error(404, "This Worker does not exist on your account.")

    def _open_session(self, request: Request) -> Response:
        manifest = {path: file["hash"] for path, file in request.json()["manifest"].items()}
        if not all(path.startswith("/") and len(digest) == 32 for path, digest in manifest.items()):
            return _error(400, "Invalid manifest")
        self._sessions[jwt := uuid4().hex] = manifest
        needed = sorted(set(manifest.values()) - self._assets.keys())
        return _ok({"jwt": jwt, "buckets": [needed[at : at + _BUCKET] for at in range(0, len(needed), _BUCKET)]})

    def _upload(self, request: Request, jwt: str) -> Response:
        for digest, part in _parts(request).items():
            self._assets[digest] = Response(200, b64decode(part.body), part.headers)
        if set(self._sessions[jwt].values()) - self._assets.keys():
            return _ok(None, 202)
        self._sessions[completion := uuid4().hex] = self._sessions.pop(jwt)
        return _ok({"jwt": completion}, 201)

    def _deploy(self, name: str, metadata: dict[str, Any]) -> Response:
        manifest = self._sessions.pop(metadata.get("assets", {}).get("jwt"), None)
        if manifest is None or set(manifest.values()) - self._assets.keys() or "compatibility_date" not in metadata:
            return _error(400, "Invalid metadata")
        worker = self.workers.setdefault(name, Worker())
        worker.files = {path: self._assets[digest] for path, digest in manifest.items()}
        worker.tags = metadata.get("tags", [])
        self.deployments += 1
        return _ok({"id": name, "tags": worker.tags})

    def _names(self, request: Request, route: list[str]) -> Response:
        match request.method, route:
            case "GET", ["subdomain"]:
                return _ok({"subdomain": SUBDOMAIN})
            case "GET", ["zones"]:
                return self._page(request, [{"id": f"zone-{zone}", "name": zone} for zone in self.zones])
            case "GET", ["zones", _, "dns_records"]:
                return self._page(request, [{"type": kind, "name": name} for kind, name in self.records])
            case "GET", ["domains"]:
                return self._page(request, [self._attached(host) for host in self.domains])
            case "PUT", ["domains"]:
                self.domains[host := request.json()["hostname"]] = request.json()["service"]
                self.records.append(("AAAA", host))
                return _ok(self._attached(host))
            case "DELETE", ["domains", host] if host in self.domains:
                del self.domains[host]
                self.records.remove(("AAAA", host))
                return Response(200)
        return _error(404, "No route for that URI")

    def _attached(self, host: str) -> dict[str, str]:
        return {"id": host, "hostname": host, "service": self.domains[host]}

    def _page(self, request: Request, rows: list[dict[str, Any]]) -> Response:
        rows = [row for row in rows if all(row.get(key, value) == value for key, value in request.query.items())]
        page, size = int(request.query.get("page", 1)), self.page_size
        info = {"page": page, "per_page": size, "total_count": len(rows), "total_pages": -(-len(rows) // size)}
        return _ok(rows[(page - 1) * size : page * size], result_info=info)
