"""Recognises a tool call that came as text, because the server could not parse the model's way of writing one."""

import re
from collections.abc import Iterable

from solvent.models.turns import Reply

_MARKUP = re.compile(
    r"<[|\uff5c/]*(\w+:)?(tool[_\u2581]?(calls?|use|code)|function_?calls?|python_tag|DSML)"
    r"|\[TOOL_(CALLS|REQUEST)\]|```tool_(call|code)",
    re.I,
)
_AROUND_A_NAME = (
    r"<(function|invoke|tool)\b[^>]{0,20}NAME\b",
    r"<NAME(>| \w+=)",
    r"<\w*name>\s*NAME\s*<",
    r"""["'](\w*name|tool|function|action)\\?["']\s*:\s*\\?["'](functions\.)?NAME\\?["']""",
    r"(functions\.|call:|\bto=)NAME\b",
    r"(?i:\[(calling|using|tool)[ _](tool|call|use):? )NAME\b",
    r"(?mi:^\W{0,4}(tool|function|name)\W{1,5}NAME\W*\n\W*(arg|param|input))",
    r"(?m:^\W{0,3}NAME(\(\)\s*$|\W{0,3}\n```json))",
    r"""\bNAME(\(\s*(\w+\s*=|[{"'])|(\[ARGS\]|["':\s]{0,8})\{\s*["'])""",
    r"(?m:^Action: *NAME\s*$)",
)
_MOST_READ = 4000


def is_one(reply: Reply, tools: Iterable[str]) -> bool:
    if reply.calls or reply.cut_off or not (names := "|".join(map(re.escape, tools))):
        return False
    text = reply.text[:_MOST_READ] + reply.text[_MOST_READ:][-_MOST_READ:]
    named = "|".join(_AROUND_A_NAME).replace("NAME", f"({names})")
    return bool(_MARKUP.search(text) or re.search(named, text))
