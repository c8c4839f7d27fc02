"""Chat Completions, with each provider's reasoning fields sent back exactly as they came."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")


class VerbatimChatModel(OpenAIChatModel):
    """The base class drops `reasoning_details` and an empty `reasoning_content`, and providers refuse that."""

    _mapped: Mapping[int, tuple[ModelMessage, list[ChatCompletionMessageParam]]] = {}
    """The last request's messages by their identity, each with its form on the wire."""

    async def _map_each_message(
        self, messages: Sequence[ModelMessage], backfill_field: str | None, *, backfill: bool
    ) -> list[ChatCompletionMessageParam]:
        """Only those that are new, so that a step takes no longer for the steps before it."""
        mapped = {}
        for message in messages:
            mapped[id(message)] = self._mapped.get(id(message)) or (
                message,
                await super()._map_each_message([message], backfill_field, backfill=backfill),
            )
        self._mapped = mapped
        return [item for message in messages for item in mapped[id(message)][1]]

    def _process_provider_details(self, response: ChatCompletion) -> dict[str, Any]:
        message = response.choices[0].message
        extra = message.model_extra or {}
        verbatim = {name: extra[name] for name in _REASONING_FIELDS if extra.get(name) is not None}
        # Gemini signs its calls, and refuses a history without the signatures.
        signatures = [(call.model_extra or {}).get("extra_content") for call in message.tool_calls or ()]
        return {"verbatim": verbatim, **({"signatures": signatures} if any(signatures) else {})}

    def _process_thinking(self, message: object) -> None:
        """`verbatim` holds it."""

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam | None:
        mapped = super()._map_model_response(message)
        details = message.provider_details or {}
        calls = cast(dict[str, Any], mapped or {}).get("tool_calls", ())
        for call, signature in zip(calls, details.get("signatures", ()), strict=False):
            if signature:
                call["extra_content"] = signature
        return mapped and cast(ChatCompletionMessageParam, {**mapped, **details.get("verbatim", {})})
