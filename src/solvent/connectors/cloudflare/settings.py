"""`[cloudflare]`."""

from typing import Annotated

from pydantic import StringConstraints

from solvent.core.settings.base import Domain, SecretName, Table, Url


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
