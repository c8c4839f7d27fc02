"""`[cloudflare]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from solvent.core.settings.base import SecretName, Table, Url


def _domain(written: str) -> str:
    name = re.sub(r"^https?://", "", written.strip().lower()).rstrip("/.").encode("idna").decode()
    if not re.fullmatch(r"([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]+", name):
        raise ValueError("must be a domain name, such as shop.example.com")
    return name


Domain = Annotated[str, StringConstraints(max_length=253), AfterValidator(_domain)]


class CloudflareSettings(Table):
    KEY = "cloudflare"

    account: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[0-9A-Za-z]+$")]
    """The account's ID, from its dashboard."""
    token: SecretName = "CLOUDFLARE_API_TOKEN"
    """The name of the secret that holds an API token."""
    domains: tuple[Domain, ...] = ()
    """Domains in that account which a site may use, with their subdomains. Without one, sites are on workers.dev."""
    base_url: Url = "https://api.cloudflare.com/client/v4"
    """The API's address."""
    site_url: Url = "https://{host}"
    """Where a site is served, given its host. Change it only along with `base_url`."""
