"""`[github]`."""

from typing import Annotated

from pydantic import StringConstraints

from solvent.core.settings.base import SecretName, Table, Url


class GithubSettings(Table):
    KEY = "github"

    token: SecretName = "GITHUB_TOKEN"
    """The name of the secret that holds an access token."""
    organization: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")] | None = None
    """Where repositories are made. Default: the token's own account."""
    base_url: Url = "https://api.github.com"
    """The API's address."""
