"""Telling people from bounces and auto-replies, and an opt-out from an answer."""

import re

from solvent.connectors.mail import composer, opt_out
from solvent.connectors.mail.events import Kind
from solvent.connectors.mail.parser import Letter

_AUTOMATIC_HEADERS = ("x-autoreply", "x-autorespond", "x-failed-recipients")
_AUTOMATIC_SENDER = r"(?:.*[-_.+])?(?:no[-_.]?reply|do[-_.]?not[-_.]?reply|bounces?|notifications?)(?:[-_.+].*)?@"
_AUTOMATIC_SUBJECT = (
    r"(?i)(?:auto(?:matic|mated)?[ -]?(?:reply|response)\b|auto:|out of (?:the )?office|ooo\b|automatische antwort"
    r"|abwesenheit|réponse automatique|respuesta automática|(?:not )?read:)"
)
_TAGS = r"(?i)^(?:\s*(?:\[[^\]]*\]|(?:re|aw|fwd?|sv|external):))*\s*"
"""What mail programs and a firm's gateway put before a subject."""
_QUOTATION = (
    r"(?im)^(?:on [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:|-{2,} ?(?:original|forwarded) message|_{10,}|from: [^\n]*@"
    r"|\*?(?:from|von|de|van|da) ?:.*\n\*?(?:sent|date|gesendet|envoyé|enviado|verzonden|inviato)\b"
    rf"|-- ?$|{composer.DISCLOSURE})"
)
_A_KEY = (
    r"(?i)\b(?:(?:reset|recover|change)\w* (?:of |for )?(?:your |the )?(?:[\w.]+ )?(?:password|passphrase|pin)"
    r"|(?:password|account) (?:reset|recovery)|(?:temporary|new) password|magic link|two-factor|2fa|otp"
    r"|(?:verification|security|confirmation|authentication|recovery|log-?in|sign[ -]?in|one[ -]time) "
    r"(?:code|link|pass(?:word|code))|link to (?:log|sign) ?in"
    r"|your (?!discount|promo|post|zip|coupon|source)(?:\w+ )?code is\W+\w*\d)"
)


def kind_of(letter: Letter, our_subject: str = "") -> Kind:
    """`our_subject` is that of the mail which it answers. Those words are not the sender's."""
    headers = letter.headers
    form = headers.get("content-type", "").lower()
    name = letter.sender.partition("@")[0] if letter.sender else headers.get("from", "").lower()
    if "delivery-status" in form or "mailer-daemon" in name or name == "postmaster":
        return "auto-reply" if letter.fates and "failed" not in letter.fates else "bounce"
    subject = _untagged(letter.subject).removeprefix(_untagged(our_subject))
    if opt_out.is_only_the_word(subject) or "feedback-report" in form:
        return "opt-out"
    # A person's answer gets a list's headers when it passes through a shared mailbox or a sales tool.
    if _is_automatic(letter) or (_is_from_a_list(letter) and not our_subject):
        return "auto-reply"
    return "opt-out" if opt_out.asks(subject) or opt_out.asks(own_words(letter.text)) else "person"


def _untagged(subject: str) -> str:
    return re.sub(_TAGS, "", subject)


def _is_from_a_list(letter: Letter) -> bool:
    headers = letter.headers
    return "list-id" in headers or "list-unsubscribe" in headers or headers.get("precedence", "").lower() == "list"


def _is_automatic(letter: Letter) -> bool:
    said = {name: value.strip().lower() for name, value in letter.headers.items()}
    return bool(
        not letter.sender
        or not said.get("auto-submitted", "no").startswith("no")
        or said.get("return-path") == "<>"
        or said.get("precedence") in ("bulk", "junk", "auto_reply")
        or said.get("content-type", "").startswith("multipart/report")
        or any(name in said for name in _AUTOMATIC_HEADERS)
        or re.match(_AUTOMATIC_SENDER, letter.sender)
        or re.match(_AUTOMATIC_SUBJECT, re.sub(r"^\[[^\]]*\] *", "", letter.subject))
    )


def own_words(text: str) -> str:
    """Without what it quotes, which includes our own line on how to opt out, and without its signature."""
    lines = text.splitlines()
    unquoted = "\n".join(line for line in lines if not line.startswith(">"))[:5000]
    if len(lines) != unquoted.count("\n") + 1:  # with ">" marks, the answer may stand below the quotation
        unquoted = re.sub(r"(?im)^on [^\n]{5,200}(?:\n[^\n]{0,200})?wrote:", "", unquoted)
    return re.split(_QUOTATION, unquoted)[0].strip()


def holds_a_key(letter: Letter, our_text: str = "") -> bool:
    """Whether it speaks of a password reset or a sign-in, and has a link or a code. Quoting `our_text` is not that."""
    ours, lines = " ".join(our_text.split()), letter.text[:5000].splitlines()
    theirs = (line for line in lines if " ".join(line.lstrip("> ").split()) not in ours)
    text = "\n".join([letter.subject, own_words(letter.text), *theirs])
    return bool(re.search(_A_KEY, text) and re.search(r"https?://|\d{3}[ -]?\d|password(?::| is)", text))


def is_suspect(letter: Letter) -> bool:
    """Whether the receiving server found `From` forged. Its verdict is the topmost, so a forger cannot replace it."""
    results = letter.headers.get("authentication-results", "").lower()
    if verdict := re.search(r"\bdmarc=(pass|fail)", results):
        return verdict[1] == "fail"
    return bool(re.search(r"\bspf=(?:soft)?fail", results)) and "dkim=pass" not in results
