"""`[telegram]`."""

from typing import Annotated

from pydantic import Field

from solvent.core.settings.base import Count, SecretName, Table, Url


class TelegramSettings(Table):
    KEY = "telegram"

    token: SecretName = "TELEGRAM_TOKEN"
    """The name of the secret that holds the bot's token. Each venture needs a bot of its own."""
    users: Annotated[list[Count], Field(min_length=1)]
    """The numeric ids of those who may act as the owner, in a private chat."""
    base_url: Url = "https://api.telegram.org"
    """Of the Bot API."""
