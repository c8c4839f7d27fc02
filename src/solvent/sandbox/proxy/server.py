"""Accepts a sandbox's connections, and tells its programs how to use them.

The executor opens the listening socket in the sandbox's own network and hands it out, so the host has no open port.
Until a program connects, none of h11, httpx2 and cryptography is loaded.
"""

import json
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from solvent.core.errors import SolventError
from solvent.sandbox import addresses
from solvent.sandbox.proxy.rules import Rules
from solvent.sandbox.session import accepting

if TYPE_CHECKING:
    import ssl

_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
_BUNDLE_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
    *("PIP_CERT", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----\n(.*)-----END CERTIFICATE-----\n", re.DOTALL)


class Proxy:
    """`trust` verifies the certificates of the real sites, and is by default the system's."""

    PORT: ClassVar[int] = 3128

    def __init__(
        self, ca_folder: Path, rules: Rules, *, trust: "ssl.SSLContext | None" = None, simulated_web: str | None = None
    ) -> None:
        self._simulated_web = simulated_web
        self._authority = ca_folder / "authority.pem"
        self._rules = rules
        self._trust = trust

    def env(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.PORT}"
        routes = {"http_proxy": url, "https_proxy": url, "no_proxy": ",".join(self._own_names())}
        upper = {name.upper(): value for name, value in routes.items()}
        return {**routes, **upper, **dict.fromkeys(_BUNDLE_VARIABLES, _BUNDLE), "NODE_USE_ENV_PROXY": "1"}

    def files(self) -> dict[str, str]:
        """The certificate is made at a venture's first shift, since programs read it before they connect."""
        if not self._authority.exists():
            from solvent.sandbox.proxy import authority

            authority.create(self._authority)
        certificate = _CERTIFICATE.search(self._authority.read_text(errors="replace"))
        if certificate is None:
            raise SolventError(f"{self._authority} is damaged.", "Delete it, and a new one will be made.")
        route = {
            "ProxyMode": "fixed_servers",
            "ProxyServer": f"127.0.0.1:{self.PORT}",
            "ProxyBypassList": ",".join(["<-loopback>", *self._own_names()]),
        }
        policy = json.dumps({"CACertificates": [certificate[1].replace("\n", "")], "ProxySettings": route})
        browsers = ("chromium", "opt/chrome", "opt/chrome_for_testing")
        return {_BUNDLE: certificate[0], **{f"/etc/{name}/policies/managed/proxy.json": policy for name in browsers}}

    def serving(self, listener: socket.socket) -> AbstractContextManager[None]:
        return accepting(listener, self._serve)

    def _serve(self, clients: Iterator[socket.socket], ending: threading.Event) -> None:
        from solvent.sandbox.proxy.connection import serve
        from solvent.sandbox.proxy.upstream import Upstream

        with Upstream(self._authority, self._rules, self._trust, self._simulated_web) as upstream:
            for client in clients:
                upstream.admit(client, serve, ending)

    def _own_names(self) -> list[str]:
        """The host names that mean the sandbox itself. 127.0.0.1 means the host instead if the owner has listed it."""
        entries = (re.sub(r"^([\d.]+):\d+$", r"\1", entry) for entry in self._rules.allowed_private)
        return ["localhost", "0.0.0.0", *([] if addresses.is_listed("", "127.0.0.1", 0, [*entries]) else ["127.0.0.1"])]
