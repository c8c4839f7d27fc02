"""`[storefront]`."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, WrapValidator

from solvent.core.settings.base import Count, Domain, Table


class StorefrontSettings(Table):
    KEY = "storefront"

    domain: Annotated[Domain, WrapValidator(lambda name, check: name if name == "localhost" else check(name))]
    """A site is at NAME.domain. `localhost` is for trying it on your own computer."""
    port: Annotated[Count, Field(le=65535)] = 8643
    """On 127.0.0.1, behind Caddy or a tunnel."""
    front: Literal["caddy", "tunnel"] = "caddy"
    """With `tunnel`, which stands for any proxy of your own, `solvent service` leaves Caddy alone."""
    idle_s: Count = 300
    """Seconds without a request, after which an app exits."""
    apps: Count = 3
    """Apps that run at one time, previews included. The one that has been idle longest makes room for another."""
    app_memory_mb: Annotated[Count, Field(ge=64)] = 256
    """Memory for one app's programs together, up to `sandbox.memory_mb`."""

    @property
    def uses_caddy(self) -> bool:
        return self.front == "caddy" and self.domain != "localhost"

    def check_beside(self, public_url: str | None) -> None:
        room = (urlsplit(public_url or "").hostname or "").rstrip(".")
        if room.split(".")[-2:] == self.domain.split(".")[-2:] and self.domain != "localhost":
            from publicsuffixlist import PublicSuffixList

            registered = PublicSuffixList().privatesuffix
            if (shared := registered(room)) == registered(self.domain):
                raise ValueError(
                    f"storefront.domain and server.public_url are both under {shared}, where agents' pages could set "
                    "the control room's cookies. Put one of them on another domain"
                )

    def url(self, name: str) -> str:
        return (
            f"http://{name}.localhost:{self.port}/" if self.domain == "localhost" else f"https://{name}.{self.domain}/"
        )
