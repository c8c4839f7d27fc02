"""`[storefront]`."""

from typing import Annotated

from pydantic import Field, WrapValidator

from solvent.core.settings.base import Count, Domain, Table


class StorefrontSettings(Table):
    KEY = "storefront"

    domain: Annotated[Domain, WrapValidator(lambda name, check: name if name == "localhost" else check(name))]
    """A site is at NAME.domain. `localhost` is for trying it on your own computer."""
    port: Annotated[Count, Field(le=65535)] = 8643
    """On 127.0.0.1, behind Caddy or a tunnel."""
    idle_s: Count = 300
    """Seconds without a request, after which an app exits."""

    def url(self, name: str) -> str:
        return (
            f"http://{name}.localhost:{self.port}/" if self.domain == "localhost" else f"https://{name}.{self.domain}/"
        )
