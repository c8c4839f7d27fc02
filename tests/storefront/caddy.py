"""Real Caddy in front of a `Shop`, with Solvent's configuration, on loopback and with an authority of its own."""

import os
import socket
import ssl
import subprocess
from contextlib import suppress

import httpx2

from solvent.rehearsal.services.front import free_port
from solvent.storefront import caddy
from solvent.storefront.settings import StorefrontSettings
from tests.lab import eventually
from tests.storefront.shop import BROWSER


class Caddy:
    """For Chromium: `args=[it.resolver_rule]`, and `ignore_https_errors=True`."""

    def __init__(self, shop, folder):
        self.port, self.http_port, self.domain, stack = free_port(), free_port(), shop.domain, shop.lab.stack
        self.resolver_rule = f"--host-resolver-rules=MAP *.{shop.domain} 127.0.0.1:{self.port}"
        folder.mkdir()
        options = ["admin off", "local_certs", "skip_install_trust", "default_bind 127.0.0.1"]
        options += [f"http_port {self.http_port}", f"https_port {self.port}"]
        storefronts = [StorefrontSettings(domain="other.test", port=free_port()), shop.venture.settings.storefront]
        texts = {**caddy.files(storefronts, free_port()), "Caddyfile": caddy.caddyfile("\n".join(["{", *options, "}"]))}
        for name, text in texts.items():
            (folder / name).write_text(text)
        self.log = folder / "log"
        process = subprocess.Popen(
            ["caddy", "run", "--config", folder / "Caddyfile"],
            env={"HOME": str(folder), "PATH": os.environ["PATH"]},
            stderr=stack.enter_context(self.log.open("w")),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        eventually(lambda: process.poll() is not None or "serving initial configuration" in self.log.read_text())
        assert process.poll() is None, self.log.read_text()
        self.trust = ssl.create_default_context(cafile=folder / ".local/share/caddy/pki/authorities/local/root.crt")
        base = f"https://127.0.0.1:{self.port}"
        self.client = stack.enter_context(httpx2.Client(base_url=base, verify=self.trust, trust_env=False, timeout=90))

    def request(self, method, path="/", site="shop", headers=None, **more):
        host = f"{site}.{self.domain}"
        headers = {"host": host, "user-agent": BROWSER, **(headers or {})}
        return self.client.request(method, path, headers=headers, extensions={"sni_hostname": host}, **more)

    def has_certificate_for(self, host):
        with socket.create_connection(("127.0.0.1", self.port)) as connection, suppress(ssl.SSLError):
            return not self.trust.wrap_socket(connection, server_hostname=host).close()
        return False
