"""Programs in the real sandbox, calling a scripted model through the gateway."""

import json
import sysconfig
import threading
from pathlib import Path

from solvent.books import funds
from solvent.gate.features import Mounts
from solvent.models.usage import Usage
from solvent.rehearsal.services.model import call, text
from solvent.sandbox.bubblewrap import Mount, interpreter
from tests.lab import MODEL_KEY, eventually, finish, shell

PYTHON = " ".join(interpreter())
DEAR = text("ok").but(usage=Usage(10, 0, 0, 19_998))
"""0.30 USD."""
CROWD = """
import collections, http.client, json, threading
statuses = collections.Counter()
def ask():
    gateway = http.client.HTTPConnection("localhost", 3129)
    body = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}]}
    gateway.request("POST", "/v1/chat/completions", json.dumps(body))
    statuses[gateway.getresponse().status] += 1
threads = [threading.Thread(target=ask) for _ in range(200)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
open("statuses.json", "w").write(json.dumps(statuses))
"""
ONE_DOLLAR = """
money = { budget = 1, daily_limit = 1, reserve_percent = 0, customer_percent = 0 }
models.main.max_output_tokens = 20000
"""
SDKS = """
import sys
sys.path.append("/sdks")
import anthropic, openai
schema = {"type": "object", "properties": {"city": {"type": "string"}}}
ask = [{"role": "user", "content": "Weather?"}]
client = openai.OpenAI()
print([model.id for model in client.models.list()])

chat = dict(model="scripted", tools=[{"type": "function", "function": {"name": "weather", "parameters": schema}}])
said = client.chat.completions.create(messages=ask, **chat).choices[0].message
result = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "rain"}
chunks = client.chat.completions.create(messages=[*ask, said, result], stream=True, **chat)
print("".join(chunk.choices[0].delta.content or "" for chunk in chunks))

responses = dict(model="second", tools=[{"type": "function", "name": "weather", "parameters": schema}])
said = client.responses.create(input="Weather?", **responses).output
result = {"type": "function_call_output", "call_id": said[-1].call_id, "output": "rain"}
events = list(client.responses.create(input=[*ask, *said, result], stream=True, **responses))
print(events[-1].response.output_text)

client = anthropic.Anthropic()
messages = dict(model="third", tools=[{"name": "weather", "input_schema": schema}])
with client.messages.stream(messages=ask, max_tokens=500, **messages) as stream:
    said = stream.get_final_message().content
result = {"type": "tool_result", "tool_use_id": said[-1].id, "content": "rain"}
turns = [*ask, {"role": "assistant", "content": said}, {"role": "user", "content": [result]}]
print(client.messages.create(messages=turns, max_tokens=500, **messages).content[0].text, said[-1].input)
print(client.messages.count_tokens(messages=ask, **messages).input_tokens > 0, len(client.models.list().data))
"""


def billed(lab):
    return lab.model.billed.prompt * 3 + lab.model.billed.output * 15


def running(lab, source, for_the_program):
    """A shift that runs the script, with a model that tells the script's calls from the agent's."""
    (lab.venture.folder.workspace / "script.py").write_text(source)

    def script(seen):
        if "finish" not in seen.tools:
            return for_the_program(seen)
        return finish(seen.last[-3000:]) if seen.step else shell(f"{PYTHON} script.py")

    lab.model.script = script


def test_the_makers_sdks_work_unchanged_with_tools_and_streams(make_lab):
    lab = make_lab(key=MODEL_KEY)
    same = f'base_url = "{lab.model.url}/v1", key = "MODEL_KEY", price = {{ input = 3, output = 15 }}'
    lab.edit(f"""
        agents.operator.model = "main"
        models.b = {{ api = "openai-responses", name = "second", {same} }}
        models.c = {{ api = "anthropic", name = "third", {same} }}
    """)
    lab.add(Mounts(lambda *_: [Mount(Path(sysconfig.get_path("purelib")), "/sdks", False)]))
    running(lab, SDKS, lambda seen: text(f"It is {seen.last}.") if seen.step else call("weather", city="Leeds"))
    worked = lab.wake()
    printed = "['scripted', 'second', 'third']\nIt is rain.\nIt is rain.\nIt is rain. {'city': 'Leeds'}\nTrue 3"
    assert printed in worked.handover.summary
    assert (worked.steps, lab.model.count) == (2, 8)
    assert worked.cost == lab.spent() == billed(lab)


def test_200_calls_at_once_stay_within_the_budget(make_lab):
    lab = make_lab(ONE_DOLLAR)
    running(lab, CROWD, lambda seen: DEAR.but(usage=Usage(10, 0, 0, min(19_998, seen.max_output_tokens))))
    lab.wake()
    assert json.loads((lab.venture.folder.workspace / "statuses.json").read_text()) == {"200": 4, "402": 196}
    # No reply is cut short for what others hold: only the last, for what is really left.
    assert [seen.max_output_tokens for seen in lab.model.seen if not seen.tools][:3] == [20_000] * 3
    assert 990_000 < lab.spent() == billed(lab) <= 1_000_000


def test_nor_do_they_pass_it_when_solvent_is_killed(make_lab):
    lab, killed = make_lab(ONE_DOLLAR, real_time=True), threading.Event()
    running(lab, CROWD, lambda seen: killed.wait(60) and DEAR.but(usage=Usage(10, 0, 0, seen.max_output_tokens)))
    process = lab.spawn("wake")
    eventually(lambda: lab.model.count == 4)
    process.kill(), process.wait(), killed.set()
    eventually(lambda: billed(lab) > 900_000)
    lab.model.script = lambda seen: (
        DEAR.but(usage=Usage(10, 0, 0, seen.max_output_tokens))
        if "finish" not in seen.tools
        else finish()
        if seen.step > 1
        else shell(f"{PYTHON} script.py")
    )
    lab.wake()
    assert billed(lab) <= lab.spent() <= 1_000_000
    assert [event.payload.estimated for event in lab.events("model.failed")] == [True] * 3
    assert funds.position(lab.venture).held == 0
    assert lab.cli("verify").exit_code == 0
