"""What the gateway passes, refuses and holds, over real HTTP on loopback."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from random import Random

import httpx2
import pytest

from solvent.books import funds
from solvent.gate import recovery
from solvent.gate.action import Caller
from solvent.models.gateway import Gateway, connection
from solvent.models.usage import Usage
from solvent.rehearsal.services.model import ModelService, error, text
from solvent.rehearsal.services.server import Fault, Response
from tests.lab import MODEL_KEY, eventually

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
HELLO = [{"role": "user", "content": "Hello"}]
PLAIN = {
    CHAT: {"model": "scripted", "messages": HELLO},
    RESPONSES: {"model": "second", "input": HELLO},
    MESSAGES: {"model": "third", "messages": HELLO, "max_tokens": 128_000},
}


def opened(lab, url=None, **options):
    same = f'base_url = "{url or lab.model.url}/v1", key = "MODEL_KEY", price = {{ input = 3, output = 15 }}'
    same += ", daily_tokens = 10000000000"
    lab.edit(f"""
        agents.operator.model = "main"
        models.main = {{ {same} }}
        models.b = {{ api = "openai-responses", name = "second", {same} }}
        models.c = {{ api = "anthropic", name = "third", {same} }}
    """)
    lab.model.script = lambda seen: text("Hi")
    listener = lab.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    lab.stack.enter_context(Gateway(lab.launch().venture, Caller("operator"), **options).serving(listener))
    base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    client = lab.stack.enter_context(httpx2.Client(base_url=base_url, trust_env=False, timeout=60))
    client.ask = lambda path, **more: client.post(path, json={**PLAIN[path], **more})
    return client


def saying(*parts):
    return [{"role": "user", "content": list(parts)}]


REFUSED = [
    (CHAT, {"model": "gpt-9"}, "It offers: scripted (Chat Completions, POST /v1/chat/completions), second (Responses"),
    (CHAT, {"model": "third"}, "third does not speak Chat Completions"),
    (CHAT, {"service_tier": "priority"}, "service_tier = 'priority' is refused"),
    (CHAT, {"web_search_options": {}}, "web_search_options"),
    (CHAT, {"prediction": {"content": "x"}}, "prediction"),
    (CHAT, {"modalities": ["text", "audio"]}, "modalities[1]"),
    (CHAT, {"models": ["dearer"]}, "models"),
    (CHAT, {"best_of": 9}, "best_of"),
    (CHAT, {"n": "2"}, "whole number"),
    (CHAT, {"max_tokens": -1}, "whole number"),
    (CHAT, {"messages": 3}, "list of messages"),
    (CHAT, {"messages": [{"role": "assistant", "audio": {"id": "a"}}]}, "messages[0].audio"),
    (CHAT, {"messages": saying({"type": "image_url", "image_url": {"url": "https://a.test/"}})}, "in base64"),
    (RESPONSES, {"tools": [{"type": "web_search"}]}, "tools[0].type = 'web_search'"),
    (RESPONSES, {"tools": [{"type": "tool_search"}]}, "execution"),
    (RESPONSES, {"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}, "input[0].tools[0].type"),
    (RESPONSES, {"background": True}, "background"),
    (RESPONSES, {"previous_response_id": "resp_1"}, "previous_response_id"),
    (RESPONSES, {"conversation": "c"}, "conversation"),
    (RESPONSES, {"reasoning": {"mode": "pro"}}, "reasoning.mode"),
    (RESPONSES, {"input": [{"type": "item_reference", "id": "a"}]}, "item_reference"),
    (RESPONSES, {"input": saying({"type": "input_file", "file_id": "f"})}, "file_id"),
    (MESSAGES, {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search_20250305"),
    (MESSAGES, {"speed": "fast"}, "speed"),
    (MESSAGES, {"inference_geo": "us"}, "inference_geo"),
    (MESSAGES, {"fallbacks": [{"model": "dearer"}]}, "fallbacks"),
    (MESSAGES, {"context_management": {"edits": [{"type": "compact_20260112"}]}}, "compact"),
    (MESSAGES, {"messages": saying({"type": "document", "source": {"type": "url"}})}, "in base64"),
    (MESSAGES, {"never_heard_of": 1}, "never_heard_of"),
]


def test_what_cannot_be_bounded_is_refused_by_name_and_never_sent(lab):
    client = opened(lab)
    for path, more, named in REFUSED:
        answer = client.ask(path, **more)
        assert answer.status_code in (400, 404) and named in answer.json()["error"]["message"], (more, answer.text)
    for content, status in ((b"{", 400), (b"[]", 400), (b"[" * 100_000, 400), (b" " * 20_000_001, 413)):
        assert client.post(CHAT, content=content).status_code == status
    assert "It offers" in client.post("/v1/embeddings", json={}).text
    assert not lab.model.requests and lab.spent() == 0


def test_what_is_sent_has_a_cap_the_default_tier_and_the_real_key(lab):
    client, cached = opened(lab), {"type": "ephemeral", "ttl": "1h"}
    client.ask(RESPONSES, store=True)
    more = {"thinking": {"type": "enabled", "budget_tokens": 31_999}, "cache_control": cached}
    betas = {"anthropic-beta": "context-1m-2025-08-07,effort-2025-11-24", "x-api-key": "dummy"}
    client.post(f"{MESSAGES}?beta=true", json={**PLAIN[MESSAGES], **more}, headers=betas)
    first, second = lab.model.requests
    assert first.json() == {**PLAIN[RESPONSES], "max_output_tokens": 8000, "store": False, "service_tier": "default"}
    assert (second.json()["max_tokens"], second.json()["thinking"]["budget_tokens"]) == (8000, 6000)
    assert second.json()["cache_control"] == {"type": "ephemeral"}
    assert second.headers["anthropic-beta"] == "effort-2025-11-24" and "x-api-key" not in second.headers
    assert second.headers["authorization"] == f"Bearer {MODEL_KEY}"


def test_the_key_never_comes_back_and_a_refusal_is_free(lab):
    client = opened(lab)
    quoted = (error(401, f"Bad key {MODEL_KEY[:20]}***"), error(429, MODEL_KEY, retry_after_s=7), text(MODEL_KEY))
    lab.play(*quoted)
    answers = [client.ask(CHAT, stream=True) for _ in quoted]
    assert [answer.status_code for answer in answers] == [402, 429, 200]
    assert answers[1].headers["retry-after"] == "7"
    assert not any(MODEL_KEY[:20] in answer.text for answer in answers)
    assert lab.spent() == lab.model.billed.prompt * 3 + lab.model.billed.output * 15


def test_a_stream_that_is_cut_reaches_nobody_is_charged_its_hold_and_is_not_retried_for_ever(lab):
    client = opened(lab)
    begun = b'data: {"type": "message_start", "message": {"usage": {"input_tokens": 5, "output_tokens": 1}}}\n\n'
    lab.model.faults += [Fault(Response(200, begun))] * 3
    assert [client.ask(MESSAGES, stream=True).status_code for _ in range(3)] == [502, 502, 402]
    assert lab.spent() == sum(event.payload.held for event in lab.events("model.started"))
    assert all(event.payload.estimated for event in lab.events("model.failed"))


def test_a_slow_call_is_kept_alive_and_is_not_taken_for_dead(lab, monkeypatch):
    monkeypatch.setattr(connection, "QUIET_S", 0)
    client, go = opened(lab, program="job prices"), threading.Event()
    lab.model.script = lambda seen: go.wait(60) and text("Hi")
    with client.stream("POST", MESSAGES, json={**PLAIN[MESSAGES], "stream": True}) as answer:
        assert next(lines := answer.iter_lines()) == "event: ping"
        eventually(lambda: lab.model.count)
        recovery.settle_interrupted(lab.venture, None), recovery.release_dead_holds(lab.venture)
        assert funds.position(lab.venture).held > 0
        go.set()
        assert "event: message_stop" in list(lines)
    assert lab.json("books")["costs"]["job"] == {"prices": lab.json("books")["expenses"]}


def test_a_call_waits_for_the_days_tokens_that_another_only_holds(lab):
    client, go = opened(lab), threading.Event()
    lab.edit("models.main.daily_tokens = 8700")
    lab.model.script = lambda seen: go.wait(60) and text("Hi")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.ask, CHAT)
        eventually(lambda: lab.model.count)
        second = pool.submit(client.ask, CHAT)
        assert not wait([second], 0.2).done
        go.set()
        assert first.result().status_code == second.result().status_code == 200


def test_a_stop_ends_a_call_under_way_which_is_charged_its_hold(lab):
    client, go = opened(lab), threading.Event()
    lab.stack.callback(go.set)
    lab.model.script = lambda seen: (lab.stop(), go.wait(60), text("Hi"))[-1]
    assert client.ask(CHAT).status_code == 402
    assert lab.spent() == lab.events("model.started")[0].payload.held


def test_a_stop_is_a_refusal_at_which_each_client_gives_up(lab):
    client = opened(lab)
    lab.stop()
    answers = [client.ask(path) for path in PLAIN]
    assert [(it.status_code, it.headers["x-should-retry"]) for it in answers] == [(s, "false") for s in (402, 400, 402)]
    assert all("stopped" in it.json()["error"]["message"] for it in answers) and not lab.model.requests


class Dearest(ModelService):
    """Bills the most that a provider could: a token a byte, written to the cache, and every reply to its cap."""

    def handle(self, request):
        body, path = request.json(), request.path
        if path not in PLAIN:
            return Response(404)
        prompt = self._tokens({name: body.get(name) for name in ("messages", "input", "tools")}, path) + 300
        cap = body.get("max_tokens") or body.get("max_output_tokens") or 128_000
        usage = Usage(0, 0, prompt * body.get("n", 1), cap * body.get("n", 1))
        self.bill = usage.cache_write * (6 if b'"1h"' in request.body else 3.75) + usage.output * 15
        self.script = lambda seen: text("Hi").but(usage=usage)
        plain = {**PLAIN[path], "stream": body["stream"], "stream_options": body.get("stream_options", {})}
        return super().handle(replace(request, body=json.dumps(plain).encode()))

    def _tokens(self, value, path):
        match value:
            case {"type": "image" | "image_url" | "input_image"}:
                return 4800 if path == MESSAGES else 48_169
            case {"type": "document" | "file" | "input_file"}:
                return 190_000
            case dict() | list():
                items = value.values() if isinstance(value, dict) else value
                return 2 + sum(self._tokens(item, path) for item in items)
        return len(str(value).encode())


def random_part(dice, path):
    png, pdf, words = "data:image/png;base64,AAAA", "data:application/pdf;base64,AAAA", dice.choice("aé語🙂") * 999
    source, mark = {"type": "base64", "data": "AAAA"}, {"type": "ephemeral", "ttl": dice.choice(["5m", "1h"])}
    parts = {
        CHAT: [
            {"type": "text", "text": words, "cache_control": mark},
            {"type": "image_url", "image_url": {"url": png}},
            {"type": "file", "file": {"file_data": pdf}},
        ],
        RESPONSES: [
            {"type": "input_text", "text": words},
            {"type": "input_image", "image_url": png},
            {"type": "input_file", "file_data": pdf},
        ],
        MESSAGES: [
            {"type": "text", "text": words, "cache_control": mark},
            {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "image", "source": source}]},
            {"type": "document", "source": source},
        ],
    }
    return dice.choices(parts[path], (20, 3, 1))[0]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_request_is_billed_more_than_its_hold(make_lab, seed):
    lab, dice = make_lab("money = { budget = 100000, daily_limit = 100000 }"), Random(seed)
    provider = lab.stack.enter_context(Dearest(None))
    client, histories = opened(lab, provider.url), {path: [] for path in PLAIN}
    for _ in range(70):
        path = dice.choice(list(PLAIN))
        turns = histories[path][: dice.choice([0, 1, 9, 9])]
        histories[path] = turns = turns + saying(*(random_part(dice, path) for _ in range(dice.randint(1, 3))))
        more = {"input" if path == RESPONSES else "messages": turns, "stream": dice.random() < 0.5}
        caps = {CHAT: ["max_tokens", "max_completion_tokens"], RESPONSES: ["max_output_tokens"]}.get(
            path, ["max_tokens"]
        )
        more[dice.choice(caps)] = dice.choice([None, 1, 300, 10**6])
        if path == CHAT:
            more["n"] = dice.choice([1, 1, 2, 7])
        if dice.random() < 0.2:
            more["tools"] = [{"type": "custom", **({"custom": {}} if path == CHAT else {"description": "語" * 2000})}]
        answer = client.ask(path, **more)
        assert answer.status_code == 200, answer.text
        started, done = (lab.venture.log.events(kinds=[kind], last=1)[0] for kind in ("model.started", "model.done"))
        assert provider.bill <= done.payload.cost <= started.payload.held and not done.payload.estimated, more
