"""Checks on whatever is about to leave. Each raises SolventError with the reason; `what` reads like "The mail"."""

import io
import re
from collections.abc import Iterator
from importlib import import_module
from typing import IO

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.screening.honesty import require_honest
from solvent.screening.repeats import remember, require_fresh
from solvent.store.venture import Venture

__all__ = [
    "keys_in",
    "remember",
    "require_clean_file",
    "require_fresh",
    "require_honest",
    "require_no_placeholders",
    "require_no_secrets",
]

LARGEST_UNPACKED = 100_000_000
_DEEPEST = 4
_STREAMS = {rb"\x1f\x8b": "gzip", rb"\xfd7zXZ\0": "lzma", rb"BZh\d1AY&SY": "bz2"}

# Each begins with a literal, which lets `re` skip through megabytes; the word boundary is tested afterwards.
_KEYS = {
    rb"sk-(?:[A-Za-z0-9]+-){0,3}[A-Za-z0-9]{20}": "a model provider's key",
    rb"sk-(?:ant|proj|svcacct|admin)-[\w-]{20}": "a model provider's key",
    rb"sk_(?:live|test)_[A-Za-z0-9]{10}": "a Stripe key",
    rb"rk_(?:live|test)_[A-Za-z0-9]{10}": "a Stripe key",
    rb"whsec_[A-Za-z0-9]{20}": "a webhook secret",
    rb"gh[pousr]_[A-Za-z0-9]{30}": "a GitHub token",
    rb"github_pat_\w{30}": "a GitHub token",
    rb"glpat-[\w-]{20}": "a GitLab token",
    rb"AKIA[A-Z0-9]{16}(?![\w+/])": "an AWS key",
    rb"ASIA[A-Z0-9]{16}(?![\w+/])(?<![A-Z]{20})": "an AWS key",
    rb"AIza[\w-]{35}(?![\w+/-])": "a Google key",
    rb"xox[abeprs]-\d[A-Za-z0-9-]{15}": "a Slack token",
    rb"gsk_[A-Za-z0-9]{40}": "a model provider's key",
    rb"xai-[A-Za-z0-9]{40}": "a model provider's key",
    rb"hf_[A-Za-z0-9]{34}": "a Hugging Face token",
    rb"npm_[A-Za-z0-9]{36}": "an npm token",
    rb"pypi-AgE[\w-]{40}": "a PyPI token",
    rb"tvly-(?:dev-|prod-)?[A-Za-z0-9]{24}": "a Tavily key",
    rb"dp\.(?:st|pt|sa|ct)\.[\w.-]{40}": "a Doppler token",
    rb"SG\.[\w-]{22}\.[\w-]{43}": "a SendGrid key",
    rb"AGE-SECRET-KEY-1[A-Z0-9]{50}": "a private key",
    rb"hooks\.slack\.com/services/T\w+/B\w+/\w{20}": "a Slack webhook",
    rb"api/webhooks/\d{17,20}/[\w-]{60}": "a Discord webhook",
}
_KEYS_ANYWHERE = {
    rb":AA(?<=\d{8}:AA)[\w-]{33}(?![\w+/-])": "a Telegram token",
    rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: [^\n]{1,80}\n){0,20}+[A-Za-z0-9+/]{20}": "a private key",
}
_EXAMPLE = re.compile(rb"[_-](?:your|YOUR)|EXAMPLE\Z|xxxxxx|XXXXXX")
"""As a README or a .env.example shows a key."""
_INSIDE_A_WORD = re.compile(rb"(?<!\\)[A-Za-z0-9](?<!%[0-9A-F]{2})")


def require_no_secrets(venture: Venture, what: str, data: bytes) -> None:
    """The refusal never quotes what it found."""
    if venture.secrets.found_in(data):
        raise SolventError(f"{what} contains one of the owner's secrets.", "Leave it out.")
    for found, kind in keys_in(data):
        number = data.count(b"\n", 0, found.start()) + 1
        raise SolventError(f"{what} contains what looks like {kind}, on line {number}.", "Leave it out.")


def keys_in(data: bytes) -> Iterator[tuple[re.Match[bytes], str]]:
    """The start of each thing that is shaped like a key, and what kind of key."""
    for pattern, kind in (_KEYS | _KEYS_ANYWHERE).items():
        for found in re.finditer(pattern, data):
            inside = pattern in _KEYS and found.start() and _INSIDE_A_WORD.match(data, found.start() - 1)
            if not (inside or _EXAMPLE.search(found[0])):
                yield found, kind


def require_clean_file(venture: Venture, what: str, data: bytes, room: int = LARGEST_UNPACKED, depth: int = 0) -> int:
    """No secrets, also inside archives, which takes in Office files. Gives the room that is left."""
    if (room := room - len(data)) < 0 or depth > _DEEPEST:
        raise SolventError(f"{what} unpacks to more than can be checked.", "Send fewer or smaller files.")
    require_no_secrets(venture, what, data)
    try:
        for name, file in _members(data):
            inner = f"{what} ({line(name, 80)})" if name else what
            room = require_clean_file(venture, inner, file.read(room + 1), room, depth + 1)
    except SolventError:
        raise
    except Exception as error:  # the five libraries raise a dozen kinds between them, and each means the same
        cause = f"{what} cannot be unpacked to be checked: {line(str(error))}."
        raise SolventError(cause, "Make it again, unencrypted.") from error
    return room


def _members(data: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file in an archive, with its name if it has one."""
    packed = io.BytesIO(data)
    if module := next((name for start, name in _STREAMS.items() if re.match(start, data)), None):
        with import_module(module).open(packed) as stream:
            yield "", stream
    elif data.startswith(b"PK\x03\x04"):
        import zipfile

        with zipfile.ZipFile(packed) as zipped:
            yield from ((entry.filename, zipped.open(entry)) for entry in zipped.infolist())
    elif data.startswith((b"ustar\0", b"ustar  \0"), 257):
        import tarfile

        with tarfile.open(fileobj=packed, mode="r:", errors="replace") as tar:
            yield from ((entry.name, file) for entry in tar if entry.isfile() and (file := tar.extractfile(entry)))


_FIELD = (
    r"name|firstname|lastname|surname|company|business|organi[sz]ation|recipient|client|customer|prospect|contact|"
    r"sender|subject|title|topic|product|service|price|amount|date|time|deadline|link|url|website|e-?mail|phone|"
    r"address|city|location|industry|role|position|signature|placeholder"
)
_QUALIFIER = (
    r"first|last|full|their|the|my|our|job|hiring|manager|owner|founder|store|shop|brand|project|payment|agent|"
    rf"specific|relevant|number|line|info|information|details|here|{_FIELD}"
)
_WORD = r"[^\W_][\w'\u2019/,.-]*+"
_BLANK = (
    rf"(?:your|insert|enter|fill[ _-]in|placeholder|todo|tbd)(?:[ _:-]+{_WORD}){{1,8}}|todo|tbd"
    rf"|(?:[a-z]+[ _-]){{1,3}}goes[ _-]here"
    rf"|(?:(?:{_QUALIFIER})(?:['\u2019]s)?[ _./-]){{0,2}}(?:{_FIELD})(?:[ _-](?:{_QUALIFIER})){{0,2}}"
)
_PLACEHOLDER = (
    rf"\[(?<![\w\])]\[) ?(?:{_BLANK}) ?\](?![(\[]|: *(?:https?:|mailto:|[/#]))"
    rf"|<(?<![\w/]<)(?!(?:title|link|address|time)>)(?:{_BLANK})>"
    rf"|\{{(?<![\w/={{]\{{)(?:{_BLANK})\}}"
    r"|\{\{(?<![=$]\{\{) ?[a-z_][\w. -]{0,40}(?:\|[^{}\n]{1,40})?\}\}"
    r"|\*\|[a-z_]{3,30}\|\*|%(?:first_?name|last_?name|name|company)%"
    r"|lorem ipsum dolor|(?-i:(?:YOUR|INSERT)_[A-Z_]{2,30}_HERE)"
)
_CODE = (
    r"(?s)<(script|style|pre|code|kbd|samp|template|textarea)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)"
    r"|```.*?(?:```|\Z)|\n~~~\w*\n.*?\n~~~|`[^`\n]+`| --[\w-]+[ =]<[\w-]+>"
    r'|\s(?:placeholder|on[a-z]+|(?:x-|v-|data-|[:@])[\w:.-]+)="[^"]*"'
    r"|>\[(?:contact|e-?mail|link|website)\]</a>"
)
_FILLS_ITSELF = r"\s(?:v-(?:if|for|model|cloak)|ng-app)\b|createApp\(|new Vue\("
"""A page whose own script fills in its {{fields}}."""


def require_no_placeholders(what: str, text: str) -> None:
    """For prose, Markdown or HTML. Code in it is passed over, but a whole file of source should not be given."""
    prose = re.sub(_CODE, " ", text, flags=re.IGNORECASE)
    if "{{" in prose and re.search(_FILLS_ITSELF, text):
        prose = re.sub(r"\{\{[^{}]*\}\}", " ", prose)
    closed = {name.lower() for name in re.findall(r"</([\w-]+)>", prose)}
    for found in re.finditer(_PLACEHOLDER, prose, re.IGNORECASE):
        if not (found[0].startswith("<") and found[0][1:-1].split()[0].lower() in closed):
            raise SolventError(
                f"{what} has an unfilled placeholder: {line(found[0], 80)}.",
                "Fill it in. If it is meant as an example, put it in `backticks`, or on a page in <code>.",
            )
