"""OpenAI's SDK walks the whole history against its types at each call. It passes `extra_body` on as it is."""

from typing import Any

from openai import omit
from openai.resources.chat import AsyncCompletions
from openai.resources.responses import AsyncResponses


def _unwalked(extra_body: Any, **lists: Any) -> dict[str, Any]:
    """As tuples, which its encoder does not search for large media either."""
    return {**(extra_body or {}), **{name: items and tuple(items) for name, items in lists.items()}}


class DirectCompletions(AsyncCompletions):
    async def create(self, *, messages: Any, tools: Any = omit, extra_body: Any = None, **options: Any) -> Any:
        body = _unwalked(extra_body, messages=messages, tools=tools)
        return await super().create(messages=[], extra_body=body, **options)


class DirectResponses(AsyncResponses):
    async def create(self, *, input: Any = omit, tools: Any = omit, extra_body: Any = None, **options: Any) -> Any:
        return await super().create(extra_body=_unwalked(extra_body, input=input, tools=tools), **options)
