import pytest

from solvent.models.prices import tariff
from solvent.models.probe import context_holds, discover, ollama_url, round_trip
from solvent.models.usage import Usage
from solvent.rehearsal.services.model import Call, call, calls, cut_off, error, text
from solvent.rehearsal.services.server import Fault, Response, Service
from tests.models.conversation import APIS

LOOKUP = call("lookup", box="blue")


@pytest.fixture
def asking(model, converse):
    def start(*says, api="openai-chat", **options):
        client = converse(model(*says, **options), api).client
        return lambda system, tools, history: client.ask(system, tools, history, 500, lambda: False)

    return start


def test_every_hosted_default_has_a_known_price(stack):
    keys = [f"{maker}_API_KEY" for maker in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "OPENROUTER", "MOONSHOT")]
    found = discover({**dict.fromkeys(keys, "value"), "OLLAMA_HOST": stack.enter_context(Service()).url})
    assert [candidate.settings.key for candidate in found] == keys
    assert all(tariff("main", candidate.settings).dearest_output(1) > 0 for candidate in found)


def test_only_ollamas_own_chat_models_are_offered_as_free(stack):
    ollama = stack.enter_context(Service())
    tags = [{"name": "qwen3:8b"}, {"name": "nomic-embed-text"}, {"name": "big:cloud", "remote_host": "elsewhere"}]
    ollama.faults.append(Fault(Response.json({"models": tags}), on="GET /api/tags"))
    [found] = discover({"OLLAMA_HOST": ollama.url.removeprefix("http://"), "OPENAI_API_KEY": " "})
    assert (found.settings.name, found.settings.url, found.settings.price.output) == ("qwen3:8b", f"{ollama.url}/v1", 0)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::1]:8080", "http://[::1]:8080"),
        (' "gpu.example" ', "http://gpu.example:11434"),
        ("https://gpu.example/ollama/", "https://gpu.example/ollama"),
    ],
)
def test_ollama_host_is_read_in_all_its_forms(host, url):
    assert ollama_url(host) == url


@pytest.mark.parametrize("api", APIS)
def test_a_working_model_is_proved(api, asking):
    assert round_trip(asking(LOOKUP, lambda seen: text(seen.last), api=api, reasoning=True)).ok


@pytest.mark.parametrize(
    ("says", "cause"),
    [
        ([text('<tool_call>{"name": "lookup"}</tool_call>')], "as text"),
        ([text("The code is 1.")], "did not call"),
        ([cut_off("Let me think")], "cut off"),
        ([calls(Call("lookup", "{box"))], "malformed"),
        ([LOOKUP, text("The code is 1.")], "did not read"),
        ([LOOKUP, error(400, "Invalid signature.")], "refused as history"),
        ([error(402, "Top up.")], "Top up."),
    ],
)
def test_a_model_that_cannot_do_the_work_is_caught_with_a_fix(says, cause, asking):
    proof = round_trip(asking(*says))
    assert not proof.ok and cause in proof.detail and proof.fix


def test_a_server_that_drops_history_in_silence_is_caught(asking):
    assert context_holds(asking(text("Yes.")), 8000).ok
    assert context_holds(asking(lambda seen: text(seen.brief[:30]).but(usage=None)), 8000).ok
    assert "4,096 of 6,800" in context_holds(asking(text("?").but(usage=Usage(4096, 0, 0, 2))), 8000).detail
    assert not context_holds(asking(text("?").but(usage=None)), 8000).ok
    assert "context_tokens" in context_holds(asking(text("?"), context_tokens=4096), 8000).fix
