"""What a mail server reports of a mail: that it failed, is delayed or arrived. flufl.bounce finds the addresses."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes
from email.message import Message

_LONGEST, _LONGEST_LINE = 40_000, 400
"""The library's patterns take time by the square of a line's length."""
_SERVER = r"(?:mailer[-_]?daemon|mail-daemon|mdaemon)(?:@|$)"
_ADMINISTRATOR = r"(?:postmaster|microsoftexchange[0-9a-f]{32})@"
_COPY = r"(?im)^[ \t>]*(?:received|return-path|message-id):"
_STATUS = r"(?im)(?:^status: *|\b[45]\d\d[ :-]+'?|#)([45]\.\d{1,3}\.\d{1,3})(?!\.?\d)"
_REPLY = r"(?<![\w.-])([45])[0-5]\d[ :-]"
_GAVE_UP = (
    r"(?i)permanent (?:error|failure|fatal)|failed permanently|(?<!before )giv(?:en|ing) up|gave up"
    r"|retry time(?:out)? exc"
)
_STILL_TRYING = (
    r"(?i)not yet been delivered|(?:not|n't) been delivered yet|(?:has been|is|was) (?:delayed|postponed|deferred)"
    r"|will (?:be retried|retry|keep trying|continue|go on|try again)|still (?:trying|being retried|undelivered)"
    r"|(?:just|only) a warning|warning (?:message )?only|still (?:in the |being )?queue|(?:no|not) need to resend"
    r"|(?:was|been) (?:successfully (?:delivered|relayed)|delivered successfully)"
    r"|noch nicht zugestellt|weiterhin versucht|pas encore été (?:remis|distribué)|aún no se ha entregado"
    r"|nog niet (?:bezorgd|afgeleverd)|ancora (?:stato )?(?:recapitato|consegnato)|ainda não foi entregue"
)
_NOTICE_SUBJECT = (
    r"(?i)undeliver|returned mail|failure notice|(?:mail )?delivery (?:status|fail|has failed|delayed)|unzustellbar"
    r"|non remis|no se puede entregar|onbestelbaar|non recapitabile|não é possível entregar|(?:系统)?退信|配信不能"
)
_DELAY_SUBJECT = (
    r"(?i)^(?:warning|delayed mail|(?:mail |message )?(?:delivery )?delayed)\b|\(delay\)$"
    r"|^(?:zustellung verzögert|remise (?:retardée|différée)|entrega (?:retrasada|atrasada)|bezorging vertraagd"
    r"|recapito ritardato)"
)
_NO_SUCH_MAILBOX = {"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.4.1"}
"""With the last, Microsoft 365 refuses an address that is not in a company's directory."""
_VAGUE = {"5.0.0", "5.1.0", "5.2.0", "5.2.1", "5.3.0", "5.4.4", "5.5.0", "5.7.1"}
"""Under these, or with no code, only the words tell."""
_NOBODY_THERE = (
    r"(?i)(?:user|recipient|mailbox|address|account) (?:is |was )?(?:unknown|not found|does(?: no|n')t exist|disabled)"
    r"|(?:unknown|no such|invalid) (?:local )?(?:user|recipient|mailbox|address)|mailbox unavailable|no mailbox here"
    r"|unroute?able address|tried to reach (?:does not exist|is disabled|is inactive)|doesn't have a \S+ account"
    r"|no such person|recipient not recogni[sz]ed|not in my validrcptto|not listed in (?:domino|public name)"
    r"|wasn't found at|(?:address|domain \S+) could(?: no|n')t be found|domain name not found"
    r"|(?:adresse|empfänger|benutzer|postfach) (?:ist |konnte |wurde )?(?:unbekannt|nicht gefunden|existiert nicht)"
    r"|(?:adresse|destinataire|utilisateur)[^.]{0,50} (?:introuvable|inconnue?|n'existe pas)"
    r"|(?:usu[aá]rio|destinat[aá]rio|dirección|endereço) (?:no existe|não existe|desconocid|desconhecid|inexistente)"
    r"|(?:gebruiker|adres|ontvanger) (?:is )?(?:onbekend|bestaat niet)|(?:utente|indirizzo) (?:sconosciuto|inesistente)"
    r"|(?:пользователь|адрес) не (?:найден|существует)|(?:用户|地址|收件人)不存在|宛先不明"
)
_OUR_FAULT = (
    r"(?i)sender (?:address|verif|domain|unknown)|absenderadresse|relay(?:ing)? (?:access )?denied"
    r"|no answer from host|spamhaus|(?:black|block) ?list"
)


@dataclass(frozen=True)
class Report:
    failed: bool
    """Otherwise the mail is only delayed, or has arrived."""
    addresses: frozenset[str]
    """Those that it names as having failed."""
    no_such_mailbox: bool
    """False too if a person's address sent it, since a server sends reports from none."""


def read(data: bytes, headers: Mapping[str, str], sender: str, subject: str, text: str) -> Report | None:
    """None unless a server wrote it. Words alone never make a report, since a buyer may quote one."""
    name, path = sender or headers.get("from", "").lower(), headers.get("return-path", "").lower().strip("<> ")
    is_server = bool(re.match(_SERVER, sender) if sender else re.search(r"mailer-daemon|^[^@]*<>$", name))
    is_formal = bool(re.match(r"(?is)multipart/report\b.*delivery-status", headers.get("content-type", "")))
    is_automatic = headers.get("auto-submitted", "no").lower() != "no" or ("return-path" in headers and not path)
    is_notice = re.match(_ADMINISTRATOR, sender) and re.match(_NOTICE_SUBJECT, subject)
    is_unanswerable = not path or re.match(_ADMINISTRATOR, path)
    may_be = (is_automatic or is_notice or "x-failed-recipients" in headers) and is_unanswerable
    is_titled = bool(re.match(_NOTICE_SUBJECT, subject))
    if not (is_server or is_formal or may_be):
        return None
    delayed, failed, fields = _scan(data)
    # Our own mail, of which a copy may follow, could hold any of these words.
    said = re.sub(r"(?im)^[ \t>]*subject:.*", "", re.split(_COPY, text[:_LONGEST], maxsplit=1)[0])
    words = " ".join(f"{fields}\n{said}".split())
    statuses, replies = set(re.findall(_STATUS, f"{fields}\n{said}")), set(re.findall(_REPLY, words))
    actions = set(re.findall(r"(?im)^action: *(fail|error|delay|deliver|relay|expand)", f"{fields}\n{said}".lower()))
    still_trying = re.search(_DELAY_SUBJECT, subject) or ("5" not in replies and re.search(_STILL_TRYING, words))
    if re.match(_ADMINISTRATOR, sender):
        reads_as_one = bool(statuses or failed or delayed or still_trying or re.search(_NOBODY_THERE, words))
    else:  # absence notes are automatic too
        reads_as_one = bool((statuses and (failed or delayed)) or (is_titled and "5" in replies))
    if not (is_server or is_formal or "x-failed-recipients" in headers or reads_as_one):
        return None
    if actions:
        has_failed = bool(actions & {"fail", "error"})
    elif "x-failed-recipients" in headers or re.search(_GAVE_UP, words):
        has_failed = True
    elif delayed or still_trying:
        has_failed = False
    else:
        has_failed = bool(failed) or replies | {it[0] for it in statuses} != {"4"}
    from_a_server = not path or bool(re.match(f"{_SERVER}|{_ADMINISTRATOR}", path))
    return Report(has_failed, failed, has_failed and from_a_server and _is_nobody_there(statuses, words))


def _is_nobody_there(statuses: set[str], words: str) -> bool:
    if re.search(_OUR_FAULT, words):
        return False
    if "5.7.1" in statuses:  # mostly a refusal of us, for which some servers say this too
        words = re.sub("(?i)mailbox unavailable", "", words)
    return bool(statuses & _NO_SUCH_MAILBOX or (statuses <= _VAGUE and re.search(_NOBODY_THERE, words)))


def _scan(data: bytes) -> tuple[frozenset[str], frozenset[str], str]:
    """The addresses that are delayed, those that failed, and the fields of a formal report (RFC 3464)."""
    from flufl.bounce import all_failures

    short = b"\n".join(row[:_LONGEST_LINE] for row in data[:_LONGEST].splitlines()[:1000])
    delayed, failed, fields = frozenset[str](), frozenset[str](), ""
    with suppress(Exception):  # the library's many detectors each trust the form that they look for
        message = message_from_bytes(short)
        parts = (part for part in message.walk() if part.get_content_subtype().endswith("delivery-status"))
        blocks = (block for part in parts for block in part.get_payload() if isinstance(block, Message))
        fields = "\n".join(f"{name}: {value}" for block in blocks for name, value in block.items())
        delayed, failed = (
            frozenset(it.decode().lower().strip("<>.,:;") for it in found) for found in all_failures(message)
        )
    return delayed, failed, fields
