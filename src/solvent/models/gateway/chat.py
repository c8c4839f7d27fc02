"""OpenAI's Chat Completions, which most other providers and local servers speak too."""

import re
from collections.abc import Iterable

from solvent.core.settings.models import ModelSettings
from solvent.models import quirks
from solvent.models.bodies import Json
from solvent.models.gateway import rules
from solvent.models.gateway.dialect import TOOLS_PROMPT, Dialect, events_in
from solvent.models.gateway.rules import adding, by_type, count, dropped, each, fields, flag, one_of, text, text_or
from solvent.models.turns import ToolCall

IMAGE_TOKENS = 49_000
OPENAI_SETTINGS: dict[str, rules.Rule] = {
    "model": text,
    "stream": flag,
    "service_tier": lambda *given: "flex" if one_of("auto", "default", "flex")(*given) == "flex" else None,
    "store": dropped,
    "prompt_cache_options": fields("mode", ttl=dropped),  # a longer life may cost more than a cache write's price
    **dict.fromkeys(("temperature", "top_p", "top_logprobs", "parallel_tool_calls", "metadata", "user"), rules.data),
    **dict.fromkeys(("safety_identifier", "prompt_cache_key", "prompt_cache_retention"), rules.data),
}
"""Those that Responses has too."""
_CAPS = ("max_tokens", "max_completion_tokens")
_CACHE = fields("type", ttl=dropped)
_PART = "type prompt_cache_breakpoint"
_PARTS = {
    "text": fields(_PART, text=text, cache_control=_CACHE),
    "refusal": fields("type refusal"),
    "image_url": fields(_PART, image_url=fields("detail", url=rules.image_url), cache_control=_CACHE),
    "file": fields(_PART, file=fields("filename", file_data=rules.document, file_id=rules.elsewhere)),
}
_MESSAGE = fields(
    "role name tool_call_id tool_calls function_call refusal reasoning reasoning_content reasoning_details "
    "extra_content",
    content=text_or(each(by_type(_PARTS))),
    cache_control=_CACHE,
    annotations=dropped,
    parsed=dropped,
)
_TOOLS = {"function": fields("type function", cache_control=_CACHE), "custom": fields("type custom")}
_SETTINGS = fields(
    "frequency_penalty presence_penalty logit_bias logprobs seed stop reasoning_effort verbosity tool_choice "
    "function_call top_k min_p repetition_penalty",
    **OPENAI_SETTINGS,
    **dict.fromkeys(_CAPS, count()),
    n=count(128),
    tools=adding(TOOLS_PROMPT, each(by_type(_TOOLS))),
    functions=adding(TOOLS_PROMPT),
    response_format=adding(TOOLS_PROMPT),
    modalities=each(one_of("text")),
    stream_options=fields("include_usage include_obfuscation"),
    reasoning=fields("effort exclude enabled"),
    thinking=fields(type=one_of("enabled", "disabled")),
    usage=fields("include"),
)


def _prepare(request: Json, settings: ModelSettings, cap: int) -> Json:
    sent = {name: value for name, value in request.items() if name not in _CAPS}
    sent["max_completion_tokens" if quirks.has_newer_cap(settings) else "max_tokens"] = cap
    if request.get("stream"):
        sent["stream_options"] = {**request.get("stream_options", {}), "include_usage": True}
    return sent


def _join(events: list[Json]) -> Json | None:
    reply: Json = {}
    words, ending = [], None
    calls: dict[object, Json] = {}
    for event in events:
        reply |= {name: value for name, value in event.items() if value}
        for choice in event.get("choices") or ():
            ending = choice.get("finish_reason") or ending
            if error := choice.get("error"):
                reply["error"] = error
            delta = {} if choice.get("index") else choice.get("delta") or {}
            words.append(part if isinstance(part := delta.get("content"), str) else "")
            for piece in delta.get("tool_calls") or ():
                function = {"name": "", "arguments": ""}
                call = calls.setdefault(piece.get("index"), {"id": piece.get("id"), "function": function})
                for name in function:
                    call["function"][name] += str((piece.get("function") or {}).get(name) or "")
    message = {"content": "".join(words), "tool_calls": list(calls.values())}
    is_whole = ending or reply.get("error")
    return {**reply, "choices": [{"finish_reason": ending, "message": message}]} if is_whole else None


def _said(reply: Json) -> tuple[str, Iterable[ToolCall]]:
    message = reply["choices"][0]["message"]
    made = [(call.get("id"), call.get("function") or call["custom"]) for call in message.get("tool_calls") or ()]
    calls = [ToolCall(str(id), it["name"], str(it.get("arguments") or it.get("input") or "")) for id, it in made]
    return str(message.get("content") or ""), calls


def _as_asked(request: Json, stream: str) -> str:
    """The event with the usage has no choices, which breaks a program that does not expect it."""
    if request.get("stream_options", {}).get("include_usage"):
        return stream
    events = re.split(r"(?<=\n\n)|(?<=\n\r\n)", stream)
    return "".join(it for it in events if '"usage"' not in it or all(e.get("choices") for e in events_in(it)))


CHAT = Dialect(
    api="openai-chat",
    title="Chat Completions",
    path="/chat/completions",
    settings=_SETTINGS,
    turn=_MESSAGE,
    turns="messages",
    cap_fields=_CAPS,
    image_tokens=IMAGE_TOKENS,
    prepare=_prepare,
    join=_join,
    said=_said,
    as_asked=_as_asked,
)
