"""Hiding what has the shape of a sign-in code or of a private link."""

import re

_LINK = re.compile(r"(https?://[^\s/?#<>]+)([^\s<>)]*)")
_TOKEN = re.compile(r"[?#].*=|[\w%-]{24}|(?=[a-zA-Z]{0,7}\d)[a-zA-Z\d]{8}")
_CODE = re.compile(r"(?<![\w.,/])(?:\d{5,8}|\d{3}[ -]\d{3}|(?=[A-Z]{0,9}\d)[A-Z\d]{6,10})(?![\w/@]|[.,]\d)")


def hide(text: str) -> str:
    text = _LINK.sub(lambda link: f"{link[1]}/[hidden]" if _TOKEN.search(link[2][:500]) else link[0], text)
    return _CODE.sub("[number]", text)
