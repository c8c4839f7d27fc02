"""Builds the pydantic-ai model for an `api`, importing only that provider's SDK."""

import json
from typing import TYPE_CHECKING, Any

from httpx2 import URL, AsyncClient, Request, Response
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings as Options

from solvent.core.settings.models import ModelSettings
from solvent.models.direct import Endpoint, Post
from solvent.models.quirks import has_newer_cap

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_NO_KEY = "unused"
"""The HTTP client adds the real key. Given none, an SDK would take one from the environment."""
_SMALLEST_THINKING_BUDGET = 1024
_OPENAI = "api.openai.com"


def build(settings: ModelSettings, http: AsyncClient, post: Post) -> Model:
    if settings.api == "anthropic":
        return _anthropic(settings, http, post)
    from openai import AsyncOpenAI

    sdk = AsyncOpenAI(base_url=settings.url, api_key=_NO_KEY, http_client=http, max_retries=0)
    return _chat(settings, sdk, post) if settings.api == "openai-chat" else _responses(settings, sdk, post)


def capped(model: Model, cap: int) -> Options:
    """Older Claude models think within a budget, and refuse a cap with no room for the smallest one."""
    budgeted = model.system == "anthropic" and not model.profile.get("anthropic_supports_adaptive_thinking")
    if budgeted and cap <= _SMALLEST_THINKING_BUDGET:
        return {"max_tokens": cap, "thinking": False}
    return {"max_tokens": cap}


def _profile(**flags: Any) -> Any:
    """Tool schemas go as they are given, and the settings decide who sees images."""
    return {**ModelProfile(json_schema_transformer=None, supports_image_input=True), **flags}


def _thinking(settings: ModelSettings) -> dict[str, Any]:
    """pydantic-ai fits an effort to a model that it knows, and drops it for any other."""
    if settings.reasoning is None:
        return {}
    return {"thinking": False if settings.reasoning == "none" else settings.reasoning}


def _anthropic(settings: ModelSettings, http: AsyncClient, post: Post) -> Model:
    from anthropic import AsyncAnthropic, NotGiven, Omit, omit
    from anthropic.types.beta import BetaMessage
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = settings.url.removesuffix("/v1")
    sdk = AsyncAnthropic(base_url=url, api_key=_NO_KEY, http_client=http, max_retries=0, timeout=settings.timeout_s)
    sdk.beta.messages = Endpoint(  # type: ignore[misc, assignment]  # a cached property
        post,
        URL(f"{url}/v1/messages"),
        {"anthropic-version": str(sdk.default_headers["anthropic-version"])},
        (Omit, NotGiven),
        lambda content: BetaMessage.construct(**json.loads(content)),
    )
    options: Any = {
        "anthropic_cache": True,
        "anthropic_cache_instructions": True,
        "timeout": settings.timeout_s,
        "extra_body": {"tool_choice": omit, "stream": omit},
        **_thinking(settings),
    }
    provider = AnthropicProvider(anthropic_client=sdk)
    return AnthropicModel(settings.name, provider=provider, profile=_profile(), settings=options)


def _chat(settings: ModelSettings, sdk: "AsyncOpenAI", post: Post) -> Model:
    from openai import NotGiven, Omit, omit
    from openai.types.chat import ChatCompletion
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.moonshotai import MoonshotAIProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    from solvent.models.chat import VerbatimChatModel

    sdk.chat.completions = Endpoint(  # type: ignore[misc, assignment]  # a cached property
        post,
        URL(f"{sdk.base_url}chat/completions"),
        {},
        (Omit, NotGiven),
        lambda content: ChatCompletion.construct(**json.loads(content)),
    )
    known = {_OPENAI: OpenAIProvider, "api.deepseek.com": DeepSeekProvider, "api.moonshot.ai": MoonshotAIProvider}
    options: Any = {"extra_body": {"tool_choice": omit, "stream": omit}}
    if maker := known.get(settings.host):
        provider = maker(openai_client=sdk)
        options |= _thinking(settings)
    else:
        provider = OpenAICompatibleProvider("compatible", openai_client=sdk, profile=lambda _name: None)
        options["openai_reasoning_effort"] = settings.reasoning
    if settings.host == "openrouter.ai" and "anthropic/" in settings.name:
        options["extra_body"]["cache_control"] = {"type": "ephemeral"}
    profile = _profile(openai_chat_supports_max_completion_tokens=has_newer_cap(settings))
    return VerbatimChatModel(settings.name, provider=provider, profile=profile, settings=options)


def _responses(settings: ModelSettings, sdk: "AsyncOpenAI", post: Post) -> Model:
    from openai import AsyncStream, NotGiven, Omit, omit
    from openai.types import responses
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_chatgpt import OpenAIChatGPTProvider

    from solvent.models.responses import AppendingResponsesModel

    def parse(content: bytes) -> object:
        if settings.api != "chatgpt":
            return responses.Response.construct(**json.loads(content))
        events: Any = responses.ResponseStreamEvent
        return AsyncStream(
            cast_to=events, response=Response(200, content=content, request=Request("POST", url)), client=sdk
        )

    url = URL(f"{sdk.base_url}responses")
    sdk.responses = Endpoint(post, url, {}, (Omit, NotGiven), parse)  # type: ignore[misc, assignment]  # likewise
    options: Any = {"openai_store": False, "openai_send_reasoning_ids": True, "extra_body": {"tool_choice": omit}}
    if settings.host == _OPENAI:
        options |= _thinking(settings)
    elif settings.reasoning:
        options["openai_reasoning_effort"] = settings.reasoning
    provider = (OpenAIChatGPTProvider if settings.api == "chatgpt" else OpenAIProvider)(openai_client=sdk)
    profile = _profile(openai_responses_supports_prompt_cache_diagnostics=False)
    if settings.host != _OPENAI:
        profile["openai_supports_encrypted_reasoning_content"] = True
    return AppendingResponsesModel(settings.name, provider=provider, profile=profile, settings=options)
