"""The simulated web. Every request from a simulated venture comes here, whichever host it names."""

from collections.abc import Callable

from solvent.rehearsal.services.server import Request, Response, Service

Site = Callable[[Request], Response]


def page(html: str, status: int = 200) -> Response:
    return Response(status, html.encode(), {"Content-Type": "text/html; charset=utf-8"})


class WebService(Service):
    def __init__(self) -> None:
        super().__init__()
        self.sites: dict[str, Site] = {}
        """By host, with its port if the address has one."""
        self.domains: dict[str, Site] = {}
        """Each serves every name under it."""
        self.elsewhere: Site = lambda _: page("<p>The simulated web has no such site.</p>", 404)

    def handle(self, request: Request) -> Response:
        host = request.headers.get("host", "").removeprefix("www.")
        return (self.sites.get(host) or self.domains.get(host.partition(".")[2], self.elsewhere))(request)
