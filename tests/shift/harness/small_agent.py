"""A coding agent of our own, which is installed as `claude` and writes the same kind of output."""

import http.client
import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PREFIX = "mcp__solvent__"


def option(name):
    return sys.argv[sys.argv.index(name) + 1]


def post(path, body, headers=()):
    server = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    server.request("POST", path, json.dumps(body), dict(headers))
    reply = server.getresponse()
    return reply.status, json.loads(reply.read())


def mcp(method, **params):
    return post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})[1]["result"]


def report(**line):
    os.write(1, json.dumps(line).encode() + b"\n")


def use(call):
    name, given = call["name"], call["input"]
    if name == "Agent":
        text, failed = converse(given["prompt"], "You are a subagent.", {"x-claude-code-agent-id": "1"}), False
    elif name == "Bash":
        command = f". $CLAUDE_ENV_FILE; {given['command']}"
        ran = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        text, failed = ran.stdout, bool(ran.returncode)
    else:
        result = mcp("tools/call", name=name.removeprefix(PREFIX), arguments=given)
        text, failed = result["content"][0]["text"], result["isError"]
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": failed}
    report(type="user", message={"content": [block]})
    return block


def converse(prompt, system, headers=()):
    turns = [{"role": "user", "content": prompt}]
    while True:
        request = {"model": option("--model"), "system": system, "tools": TOOLS, "max_tokens": 32_000}
        status, reply = post("/v1/messages", {**request, "messages": turns}, headers)
        if status != 200:
            report(type="result", is_error=True, result=reply["error"]["message"])
            os._exit(1)
        report(type="assistant", message=reply)
        calls = [block for block in reply["content"] if block["type"] == "tool_use"]
        if not calls:
            return reply["content"][0]["text"]
        with ThreadPoolExecutor(5 if calls[0]["name"] == "Agent" else 1) as pool:
            results = list(pool.map(use, calls))
        turns += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": results}]


NAMES = itertools.chain(("Bash", "Agent"), (PREFIX + tool["name"] for tool in mcp("tools/list")["tools"]))
TOOLS = [{"name": name, "input_schema": {"type": "object"}} for name in NAMES]
converse(sys.stdin.read(), os.fdopen(os.open(option("--append-system-prompt-file"), os.O_RDONLY)).read())
