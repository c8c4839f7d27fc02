"""A short way to hold a conversation with a scripted model."""

from solvent.core.settings.models import ModelSettings
from solvent.models.client import Client
from solvent.models.turns import Said, ToolResult, ToolSpec
from solvent.models.usage import Answer

APIS = ["openai-chat", "openai-responses", "anthropic"]
SCHEMA = {"type": "object", "properties": {"command": {"type": "string", "maxLength": 99}, "wait": {"type": "integer"}}}
TOOLS = [ToolSpec("shell", "Run a command.", SCHEMA), ToolSpec("read", "Read a file.", SCHEMA)]


class Conversation:
    def __init__(self, url, api="openai-chat", *, secret=None, credentials_file=None, **settings):
        self.settings = ModelSettings(**{"api": api, "name": "scripted", "base_url": f"{url}/v1", **settings})
        self.client = Client(self.settings, secret, credentials_file)
        self.history = [Said("The brief.")]

    def ask(self, cap=500, cancelled=lambda: False):
        return self.client.ask("The rules.", TOOLS, self.history, cap, cancelled)

    def step(self, result="ok", png=None):
        answer = self.ask()
        assert isinstance(answer, Answer), answer
        self.add(answer, result, png)
        return answer

    def add(self, answer, result="ok", png=None):
        results = [ToolResult(call.id, call.name, result, png) for call in answer.reply.calls]
        self.history += [answer.reply, *(results or [Said("Go on.")])]
