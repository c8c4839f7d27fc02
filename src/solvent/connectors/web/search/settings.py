"""`[search]`."""

from decimal import Decimal
from typing import Literal, Self

from pydantic import model_validator

from solvent.core.settings.base import Amount, SecretName, Table, Url

_PROVIDERS = {
    "brave": ("https://api.search.brave.com", "0.005"),
    "tavily": ("https://api.tavily.com", "0.008"),
    "firecrawl": ("https://api.firecrawl.dev", "0.013"),
    "searxng": ("", "0"),
}


class SearchSettings(Table):
    KEY = "search"

    provider: Literal["brave", "tavily", "firecrawl", "searxng"]
    """The service behind `web.search`."""
    key: SecretName | None = None
    """The name of the secret that holds its key. SearXNG needs none."""
    base_url: Url | None = None
    """Its address. Only SearXNG needs one."""
    price: Amount | None = None
    """USD for one search. Default: 0.005 for Brave, 0.008 for Tavily, 0.013 for Firecrawl, 0 for SearXNG."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.url:
            raise ValueError("searxng needs base_url, the address of your instance")
        if self.key is None and self.provider != "searxng":
            raise ValueError(f'{self.provider} needs key, the name of a secret, such as key = "SEARCH_KEY"')
        return self

    @property
    def url(self) -> str:
        return self.base_url or _PROVIDERS[self.provider][0]

    @property
    def usd(self) -> Decimal:
        return Decimal(_PROVIDERS[self.provider][1]) if self.price is None else self.price
