"""`[mcp.NAME]`."""

import shlex
from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from solvent.core.settings.base import Amount, Count, Name, SecretName, Table, Url


def _words(command: object) -> object:
    return shlex.split(command.replace("\xa0", " ")) if isinstance(command, str) else command


class McpSettings(Table):
    KEY = "mcp"
    NAMED_BY = Name

    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    """The program to start, and its arguments. It runs outside the sandbox, as you."""
    env: dict[str, SecretName] = Field(default_factory=dict)
    """Variables for that program, each with the name of the secret that holds its value."""
    url: Url | None = None
    """The address of a server that is already running, in place of `command`."""
    token: SecretName | None = None
    """The name of the secret that is sent to `url` as a bearer token."""
    tools: tuple[str, ...] = ("*",)
    """Patterns for the tools that become actions."""
    price: Amount = Decimal(0)
    """What one call costs, in the venture's currency."""
    timeout_s: Count = 60
    """How long to wait for the server to start, and then for a call."""

    @model_validator(mode="after")
    def _command_or_url(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either command or url")
        if (self.token and self.command) or (self.env and self.url):
            raise ValueError("env goes with command, and token with url")
        return self
