import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from solvent.core.settings.sandbox import SandboxSettings
from solvent.rehearsal.services.server import Response, Service
from solvent.sandbox.box import Sandbox
from solvent.sandbox.proxy import authority
from solvent.sandbox.proxy.rules import Pass, Refusal
from solvent.sandbox.proxy.server import Proxy


class Venture:
    """The folders that a sandbox is given, and a stop."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "workspace"
        self.registry = folder / ".solvent/sandboxes"
        self.home = folder / ".solvent/homes/operator"
        self.stopped = False
        self.workspace.mkdir(parents=True)

    def sandbox(self, *, mounts=(), env=None, proxy=None, **limits):
        return Sandbox(
            workspace=self.workspace,
            home=self.home,
            registry=self.registry,
            settings=SandboxSettings(**limits),
            stopped=lambda: self.stopped,
            mounts=mounts,
            env=env or {},
            proxy=proxy,
        )


class Site(Service):
    """Answers from `pages`: a path gives HTML, a response, or a function of the request."""

    def __init__(self, context=None):
        super().__init__()
        self.pages = {}
        if context:
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
            self.url = self.url.replace("http:", "https:")

    def handle(self, request):
        page = self.pages.get(request.path, Response(404))
        page = page(request) if callable(page) else page
        return Response(200, page.encode(), {"Content-Type": "text/html"}) if isinstance(page, str) else page


class Web:
    """Rules that pass reads of the test's own sites and refuse every other host before its name is looked up."""

    def __init__(self, venture, folder, cleanup):
        self.allowed_private = ["127.0.0.1"]
        self.writes_granted = False
        self.terms = Pass()
        self.judged = []
        self.records = []
        self._ports = set()
        self._cleanup = cleanup
        self._authority = folder / "sites.pem"
        authority.create(self._authority)
        self.trust = ssl.create_default_context(cafile=self._authority)
        self.proxy = Proxy(venture.folder / ".solvent/proxy", self, trust=self.trust)

    def site(self, certified_as="127.0.0.1"):
        site = Site(certified_as and authority.server_context(self._authority, certified_as))
        self.own(urlsplit(site.url).port)
        return self._cleanup.enter_context(site)

    def own(self, port):
        self._ports.add(port)

    def judge(self, request):
        self.judged.append(request)
        if request.host != "127.0.0.1" or urlsplit(request.url).port not in self._ports:
            return Refusal("Not one of the test's sites.")
        return Refusal("Ask with request.host.") if request.is_write and not self.writes_granted else self.terms

    def record(self, request, status, size):
        self.records.append((request.method, request.url, status, size))


@pytest.fixture
def venture(tmp_path):
    return Venture(tmp_path / "venture")


@pytest.fixture
def box(venture):
    with venture.sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def web(venture, tmp_path):
    with ExitStack() as cleanup:
        yield Web(venture, tmp_path, cleanup)


@pytest.fixture
def online(venture, web):
    with venture.sandbox(proxy=web.proxy) as sandbox:
        yield sandbox
