"""The Responses API, with each message converted once."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.openai import OpenAIResponsesModel


class AppendingResponsesModel(OpenAIResponsesModel):
    _mapped: Mapping[int, tuple[ModelMessage, list[Any]]] = {}
    """The last request's messages by their identity, each with its form on the wire."""

    async def _map_messages(self, messages: list[ModelMessage], *settings: Any, **options: Any) -> Any:
        """With function tools alone, and nothing stored on the server, no message's form depends on another's."""
        instructions, items = await super()._map_messages(messages[:1], *settings, **options)
        mapped = {}
        for message in messages[1:]:
            mapped[id(message)] = self._mapped.get(id(message)) or (
                message,
                (await super()._map_messages([message], *settings, **options))[1],
            )
            items += mapped[id(message)][1]
        self._mapped = mapped
        return instructions, items
