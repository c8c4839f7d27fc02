"""`[alerts]`."""

from typing import Annotated

from pydantic import Field

from solvent.core.settings.base import SecretName, Table


class AlertSettings(Table):
    KEY = "alerts"

    urls: Annotated[list[SecretName], Field(min_length=1)]
    """The names of secrets that each hold an Apprise URL: Discord, ntfy, email, the desktop and many more."""
