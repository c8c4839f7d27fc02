"""Takes the place of an SDK's `create`, which would walk the whole history and add headers from the environment."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from httpx2 import URL

from solvent.models.bodies import Json

Post = Callable[[URL, Mapping[str, str], Json], Awaitable[bytes]]
_OPTIONS = ("extra_body", "extra_headers", "extra_query", "timeout", "betas")
"""Arguments of `create` that are not part of the request's body."""


@dataclass(frozen=True)
class Endpoint:
    post: Post
    url: URL
    headers: Mapping[str, str]
    absent: tuple[type, ...]
    """The SDK's marks for a field that is left out."""
    parse: Callable[[bytes], Any]

    async def create(self, **arguments: Any) -> Any:
        fields = {**arguments, **(arguments.get("extra_body") or {})}
        body = {name: it for name, it in fields.items() if name not in _OPTIONS and not isinstance(it, self.absent)}
        betas = {"anthropic-beta": ",".join(arguments["betas"])} if arguments.get("betas") else {}
        return self.parse(await self.post(self.url, {**self.headers, **betas}, body))
