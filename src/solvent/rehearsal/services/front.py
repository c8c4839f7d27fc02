"""Puts a stage's real storefront on the simulated web, as Caddy would put it on the real one."""

import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

from solvent.rehearsal.services.server import Request, Response

DOMAIN = "shop.example"
_PASSED_BACK = ("content-type", "location", "content-disposition")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def relay(port: int, request: Request) -> Response:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        path = request.path + (f"?{urlencode(request.query)}" if request.query else "")
        connection.request(request.method, path, request.body, {"x-forwarded-for": "192.0.2.1", **request.headers})
        answer = connection.getresponse()
        headers = {name: value for name, value in answer.getheaders() if name.lower() in _PASSED_BACK}
        return Response(answer.status, answer.read(), headers)
