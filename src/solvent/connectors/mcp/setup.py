"""`solvent connect mcp`, for one server at a time."""

import shlex
from functools import partial

from solvent.connectors.mcp.settings import McpSettings
from solvent.owner.connecting import saving
from solvent.owner.connecting.steps import Answers, Outcome, Question, Screen, Secrets, Setup
from solvent.store.venture import Venture

_HOW = (
    "Its tools become actions that ask you first. A command runs outside the sandbox, as you: name only one you trust."
)


def _name(venture: Venture, _: Answers) -> Screen:
    return Screen(_HOW, [Question("server", "A short name for the server")])


def _place(venture: Venture, answers: Answers) -> Screen | None:
    if answers.keys() & {"url", "command"}:
        return None
    now = venture.settings.named(McpSettings).get(answers.get("server", ""))

    def sort(given: Answers, _: Secrets) -> Outcome:
        return Outcome(
            keep={"url" if given["place"].startswith(("http://", "https://")) else "command": given["place"]}
        )

    default = now.url or shlex.join(now.command) if now else ""
    return Screen("", [Question("place", "Its address, or the command that starts it", default)], sort)


def _secret(venture: Venture, answers: Answers) -> Screen:
    server = answers.get("server", "")
    now, usual = venture.settings.named(McpSettings).get(server), f"MCP_{server.upper().replace('-', '_')}_TOKEN"
    is_remote = "url" in answers
    held = now and (now.token if is_remote else now.env.get(answers.get("env", "")))
    questions = [
        Question("url", "Its address", folded=True) if is_remote else Question("command", "Its command", folded=True),
        *([] if is_remote else [Question("env", "The variable that it reads a key from, if any", optional=True)]),
        Question("token", "Its key, if it needs one", optional=True, secret=held or usual),
    ]
    text = "Give a key only the permissions that the venture should have."
    program = "" if is_remote else "start a program outside the sandbox"
    return Screen(text, questions, partial(_save, venture), server_only=program)


def _save(venture: Venture, answers: Answers, secrets: Secrets) -> Outcome:
    from solvent.connectors.mcp import feature

    server, token = answers["server"], answers["token"] or None
    table: dict[str, object] = {"url": answers.get("url"), "command": answers.get("command")}
    if "url" in answers:
        table |= {"token": token, "env": None}
    else:
        table |= {"token": None, **({"env": {answers["env"]: token or answers["env"]}} if answers["env"] else {})}
    return saving.save(venture, "mcp", {("mcp", server): table}, secrets, lambda it: feature.check_server(it, server))


FEATURE = (
    Setup(
        name="mcp",
        title="MCP",
        lets="use the tools of an MCP server",
        connected=lambda venture: venture.settings.named(McpSettings),
        steps=(_name, _place, _secret),
        options=("server", "url", "command", "env", "token"),
        table="mcp",
        named_by="server",
        rank=80,
    ),
)
