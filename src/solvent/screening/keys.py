"""Knows keys and passwords by their shape: finds them in data, or blanks them out of a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from solvent.core.secrets import REDACTED, Secrets

SHORTEST = 8
"""A shorter value is not taken for a secret."""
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
# Too uncertain to refuse an action for, but worth blanking out.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\w\s+/=:,\\-]*?-----END [A-Z ]*-----")
_WEB_TOKEN = re.compile(r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+")
_REST_OF_KEY = re.compile(rb"(?:[\w+/=-]|\.(?=\w))*")
_VALUE = r"[^\s\"'`<>$(){}\[\],;]"
_LABELLED = re.compile(
    # A label, then a value with a digit in it. Without the digit it is usually prose or a placeholder.
    r"((?:(?:api[ _-]?key|access[ _-]?key|secret(?:[ _-]?key)?|token|password|passwd|passphrase)"
    r"[\"'*`]{0,3}(?:[ \t]?[:=]|[ \t]is)|\bBearer)[ \t\"'*`]{0,5})"
    rf"(?!https?:|[/~]|\w+\.\w+\()(?={_VALUE}{{0,200}}\d){_VALUE}{{{SHORTEST},}}"
    r"|(://[^\s/:@]{1,100}:)[^\s/@$<]+(?=@)",
    re.IGNORECASE,
)


def keys_in(data: bytes) -> Iterator[tuple[re.Match[bytes], str]]:
    """The start of each thing that is shaped like a key, and what kind of key."""
    for pattern, kind in (_KEYS | _KEYS_ANYWHERE).items():
        for found in re.finditer(pattern, data):
            inside = pattern in _KEYS and found.start() and _INSIDE_A_WORD.match(data, found.start() - 1)
            if not (inside or _EXAMPLE.search(found[0])):
                yield found, kind


@dataclass(frozen=True)
class Redactor:
    """Blanks out the secrets that are known, and anything that looks like one."""

    known: Secrets

    def text(self, text: str) -> str:
        text = _WEB_TOKEN.sub(REDACTED, _PRIVATE_KEY.sub(REDACTED, self.known.scrub(text)))
        text = _without_keys(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        return _LABELLED.sub(lambda found: (found[1] or found[2]) + REDACTED, text)

    def file(self, data: bytes) -> bytes:
        """Bytes that are not UTF-8 pass through as they are."""
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _without_keys(data: bytes) -> bytes:
    kept, end = [], 0
    for found in sorted((found for found, _ in keys_in(data)), key=re.Match.start):
        if found.start() >= end:
            kept.append(data[end : found.start()])
        rest = _REST_OF_KEY.match(data, found.end())
        end = max(end, (rest or found).end())
    return REDACTED.encode().join([*kept, data[end:]])
