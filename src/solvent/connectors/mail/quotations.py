"""Telling a sender's own words from what their mail quotes."""

import re

from solvent.connectors.mail import composer

_QUOTATION = (
    r"(?im)^(?:on [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:|-{2,} ?(?:original|forwarded) message|_{10,}|from: [^\n]*@"
    r"|\*?(?:from|von|de|van|da) ?:.*\n\*?(?:sent|date|gesendet|envoyé|enviado|verzonden|inviato)\b"
    rf"|-- ?$|{composer.DISCLOSURE})"
)
_FRAME = (
    r"(?im)^(?:>.*|[-_ ]*(?:on|am|le|el|op|il) [^\n]{5,200}(?:\n[^\n]{0,200})?(?:wrote|écrit|escribió|scritto) ?:?[- ]*"
    r"|(?:am|op) .{5,100} (?:schrieb|schreef) .{1,200}:|[-_ ]*(?:original message[- ]*)?|sent from my \w+"
    r"|(?=.{0,60}\d:\d\d)(?=.{0,200}@).{10,250}[:\uff1a]|-{2,}[^-\n]{5,40}-{2,}|get outlook for \w+"
    r"|\*?(?:from|sent|date|to|subject|von|gesendet|an|betreff|de|envoyé|à|objet|enviado|para|asunto"
    r"|van|verzonden|aan|onderwerp) ?:.*)$"
)
_SHORTEST = 60
"""Someone may well write a shorter text themselves, so it counts as ours only where it is marked as quoted."""


def own_words(text: str) -> str:
    """Without quotations and signature. This is a guess, good for an excerpt, and it decides nothing."""
    lines = text.splitlines()
    unquoted = "\n".join(line for line in lines if not line.startswith(">"))[:5000]
    if len(lines) != unquoted.count("\n") + 1:  # with ">" marks, the answer may stand below the quotation
        unquoted = re.sub(r"(?im)^on [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:", "", unquoted)
    return re.split(_QUOTATION, unquoted)[0].strip()


def without_frame(text: str) -> str:
    """Without quoted lines, and those that a mail program puts around them."""
    return " ".join(re.sub(_FRAME, "", "\n".join(map(str.strip, text.splitlines()))).split())


def without_ours(text: str, body: str, footer: str) -> str:
    """Without any copy of our mail, however it was wrapped or marked. Other quotations may hold a key, so they stay."""
    for passage in (body if len(body) >= _SHORTEST else "", footer, composer.OPT_OUT):
        if words := re.findall(r"\w+", passage):
            text = re.sub(r"\W++".join(words) + r"[^\w\s]*", "", text)
    ours = " ".join(f"{body} {footer}".split())
    lines = (row for row in text.splitlines() if not (row[:1] == ">" and " ".join(row.lstrip("> ").split()) in ours))
    return "\n".join(lines).strip()
