"""How the scripted model reads a request and writes a reply in each of its three protocols."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from solvent.models.usage import Usage
from solvent.rehearsal.services.model_script import Call, Say, Seen, SeenTurn
from solvent.rehearsal.services.server import Response

Json = dict[str, Any]


@dataclass(frozen=True)
class Protocol:
    read: Callable[[Json, int], Seen]
    write: Callable[[Say, Seen], Response]


def _blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _turn(role: Any, content: str | list[Json] | None, **fields: Any) -> SeenTurn:
    blocks = _blocks(content)
    words = "\n".join(block["text"] for block in blocks if "text" in block)
    images = sum("image" in block["type"] for block in blocks)
    return SeenTurn("system" if role == "developer" else role, words, images=images, **fields)


def _offered(body: Json) -> list[Json]:
    items = body["input"] if isinstance(body.get("input"), list) else []
    return [tool for holder in (body, *items) for tool in holder.get("tools", ())]


def _seen(body: Json, size: int, turns: list[SeenTurn], cap: int | None) -> Seen:
    tools = [inner for tool in _offered(body) for inner in tool.get("tools", [tool])]
    return Seen(
        system="\n".join(turn.text for turn in turns if turn.role == "system" and turn.text),
        tools=tuple(tool.get("function", tool).get("name") or tool["type"] for tool in tools),
        turns=tuple(turn for turn in turns if turn.role != "system"),
        max_output_tokens=cap,
        model=body["model"],
        size=size,
        raw=body,
    )


def _openai_usage(usage: Usage, prompt: str, output: str) -> Json:
    return {
        f"{prompt}_tokens": usage.prompt,
        f"{prompt}_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        f"{output}_tokens": usage.output,
        f"{output}_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.prompt + usage.output,
        **({} if usage.billed_usd is None else {"cost": float(usage.billed_usd)}),
    }


def _events(events: list[Json], end: str = "") -> Response:
    named = ((f"event: {event['type']}\n" if "type" in event else "", event) for event in events)
    body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named) + end
    return Response(200, body.encode(), {"Content-Type": "text/event-stream"})


def _read_chat(body: Json, size: int) -> Seen:
    turns = [
        _turn(
            message["role"],
            message.get("content"),
            calls=tuple(
                Call(c["function"]["name"], c["function"]["arguments"], c.get("id"))
                for c in message.get("tool_calls", ())
            ),
            call_id=message.get("tool_call_id"),
            reasoning=message.get("reasoning_content"),
        )
        for message in body["messages"]
    ]
    return _seen(body, size, turns, body.get("max_tokens") or body.get("max_completion_tokens"))


def _write_chat(say: Say, seen: Seen) -> Response:
    message: Json = {"role": "assistant", "content": say.text or None}
    if say.reasoning is not None:
        message["reasoning_content"] = say.reasoning
    if say.calls:
        message["tool_calls"] = [
            {"index": i, "id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for i, c in enumerate(say.calls)
        ]
        if say.signature:
            message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": say.signature}}
    choice = {"index": 0, "finish_reason": "length" if say.cut_off else "tool_calls" if say.calls else "stop"}
    reply: Json = {"id": f"chatcmpl-{seen.number}", "created": 1, "model": say.model, "service_tier": say.tier}
    if isinstance(say.usage, Usage):
        reply["usage"] = _openai_usage(say.usage, "prompt", "completion")
    if say.ending:
        return Response.json({**reply, "choices": [{"index": 0, "finish_reason": say.ending}]})
    if seen.raw.get("stream"):
        chunk = {**reply, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
        usage = chunk.pop("usage", None) if seen.raw.get("stream_options", {}).get("include_usage") else None
        last = [{**chunk, "choices": [], "usage": usage}] if usage else []
        return _events([{**chunk, "usage": None}, *last], "data: [DONE]\n\n")
    return Response.json({**reply, "object": "chat.completion", "choices": [{**choice, "message": message}]})


def _responses_turn(item: Json) -> SeenTurn:
    match item.get("type", "message"):
        case "function_call":
            return SeenTurn("assistant", calls=(Call(item["name"], item["arguments"], item["call_id"]),))
        case "custom_tool_call":
            written = json.dumps({"input": item["input"]})
            return SeenTurn("assistant", calls=(Call(item["name"], written, item["call_id"]),))
        case "additional_tools":
            return SeenTurn("system")
        case "agent_message":
            return _turn("user", item["content"])
        case "function_call_output" | "custom_tool_call_output":
            return _turn("tool", item["output"], call_id=item["call_id"])
        case "reasoning":
            return SeenTurn("assistant", reasoning=(item.get("encrypted_content") or "").removeprefix("sealed:"))
        case _:
            return _turn(item["role"], item["content"])


def _read_responses(body: Json, size: int) -> Seen:
    turns = [_turn("system", body.get("instructions"))]
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    for turn in map(_responses_turn, items):
        if turn.role == turns[-1].role == "assistant":
            turns[-1] = replace(turns[-1], text=turns[-1].text + turn.text, calls=turns[-1].calls + turn.calls)
        else:
            turns.append(turn)
    return _seen(body, size, turns, body.get("max_output_tokens"))


def _responses_output(say: Say, seen: Seen) -> Iterator[Json]:
    number, groups = seen.number, (tool for tool in _offered(seen.raw) if tool["type"] == "namespace")
    within = {tool["name"]: {"namespace": group["name"]} for group in groups for tool in group["tools"]}
    tools = (tool for group in _offered(seen.raw) for tool in group.get("tools", [group]))
    take_text = {tool["name"] for tool in tools if tool["type"] == "custom"}
    if say.reasoning is not None:
        yield {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed:{say.reasoning}"}
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": [], "logprobs": []}]
        yield {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content}
    for i, c in enumerate(say.calls):
        made = {"id": f"fc_{number}_{i}", "call_id": c.id, "name": c.name, "status": "completed"}
        if c.name in take_text:
            yield {"type": "custom_tool_call", "input": c.args["input"], **made, **within.get(c.name, {})}
        else:
            yield {"type": "function_call", "arguments": c.arguments, **made, **within.get(c.name, {})}


def _write_responses(say: Say, seen: Seen) -> Response:
    reply: Json = {
        "id": f"resp_{seen.number}",
        "object": "response",
        "created_at": 1,
        "service_tier": say.tier,
        "model": say.model,
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "output": list(_responses_output(say, seen)),
        "usage": _openai_usage(say.usage, "input", "output") if isinstance(say.usage, Usage) else None,
    }
    if not seen.raw.get("stream"):
        return Response.json(reply)
    events: list[Json] = [{"type": "response.created", "response": {**reply, "status": "in_progress", "output": []}}]
    for index, item in enumerate(reply["output"]):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            events.append({"type": "response.output_text.delta", "delta": say.text, **place})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": f"response.{reply['status']}", "response": reply})
    return _events([{**event, "sequence_number": number} for number, event in enumerate(events)])


def _anthropic_turns(message: Json) -> Iterator[SeenTurn]:
    blocks = _blocks(message["content"])
    if message["role"] == "assistant":
        made = tuple(Call(b["name"], json.dumps(b["input"]), b["id"]) for b in blocks if b["type"] == "tool_use")
        reasoning = next((b["thinking"] for b in blocks if b["type"] == "thinking" and b["signature"]), None)
        yield _turn("assistant", blocks, calls=made, reasoning=reasoning)
        return
    for block in blocks:
        if block["type"] == "tool_result":
            yield _turn("tool", block.get("content"), call_id=block["tool_use_id"])
        else:
            yield _turn(message["role"], [block])


def _read_anthropic(body: Json, size: int) -> Seen:
    turns = [_turn("system", body.get("system")), *(t for m in body["messages"] for t in _anthropic_turns(m))]
    return _seen(body, size, turns, body["max_tokens"])


def _anthropic_content(say: Say) -> Iterator[Json]:
    if say.reasoning is not None:
        yield {"type": "thinking", "thinking": say.reasoning, "signature": "signed"}
    if say.text:
        yield {"type": "text", "text": say.text}
    for c in say.calls:
        try:
            arguments = c.args
        except ValueError:  # this protocol has no way to carry arguments that are not JSON
            arguments = {}
        yield {"type": "tool_use", "id": c.id, "name": c.name, "input": arguments}


def _write_anthropic(say: Say, seen: Seen) -> Response:
    reply: Json = {
        "id": f"msg_{seen.number}",
        "type": "message",
        "role": "assistant",
        "model": say.model,
        "content": list(_anthropic_content(say)),
        "stop_reason": "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn",
    }
    if isinstance(say.usage, Usage):
        reply["usage"] = {
            "input_tokens": say.usage.input,
            "cache_read_input_tokens": say.usage.cache_read,
            "cache_creation_input_tokens": say.usage.cache_write,
            "output_tokens": say.usage.output,
            "output_tokens_details": {"thinking_tokens": say.usage.reasoning},
        }
    return _events(list(_anthropic_events(reply))) if seen.raw.get("stream") else Response.json(reply)


def _anthropic_events(reply: Json) -> Iterator[Json]:
    usage = reply.get("usage")
    begun: Json = {"content": [], "stop_reason": None, "usage": usage and {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": {**reply, **begun}}
    for index, block in enumerate(reply["content"]):
        if block["type"] == "tool_use":
            empty: Json = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {name: "" for name in block if name != "type"}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in empty]
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    counts = usage and {"output_tokens": usage["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": counts}
    yield {"type": "message_stop"}


PROTOCOLS = {
    "/v1/chat/completions": Protocol(_read_chat, _write_chat),
    "/v1/responses": Protocol(_read_responses, _write_responses),
    "/v1/messages": Protocol(_read_anthropic, _write_anthropic),
}
