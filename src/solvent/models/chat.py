"""Chat Completions, with each provider's reasoning fields sent back exactly as they came."""

from typing import Any, cast

from openai import omit
from openai.resources.chat import AsyncCompletions
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")


class DirectCompletions(AsyncCompletions):
    """The SDK walks the whole history against its types at each call. It passes `extra_body` on as it is."""

    async def create(self, *, messages: Any, tools: Any = omit, extra_body: Any = None, **options: Any) -> Any:
        # As tuples, which its encoder does not search for large media either.
        body = {**(extra_body or {}), "messages": tuple(messages), "tools": tools and tuple(tools)}
        return await super().create(messages=[], extra_body=body, **options)


class VerbatimChatModel(OpenAIChatModel):
    """The base class drops `reasoning_details` and an empty `reasoning_content`, and providers refuse that."""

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
