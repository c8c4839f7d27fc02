"""How people ask for no more mail. Most phrases count only as a command: "stop emailing", not "why did you stop"."""

import re

_UNSUBSCRIBE = r"(?:un-?sub?s?cribe|unsubsribe|unsub|opt[ -]?out)"
_ABROAD = (
    r"abmelden|austragen|abbestellen|keine (?:weiteren )?(?:e-?mails|werbung)|d[eé]sabonne(?:r|z|ment)"
    r"|d[eé]sinscri(?:re|vez|ption)|darme de baja"
)
_US = (
    r"(?:me|us|this (?:e-?mail )?address|\S+@\S+"
    r"|(?:my|our) (?:e-?mail(?: address| id)?|address|details|name|company|business|firm|domain))"
)
_LIST = (
    r"(?:(?:your|the|this|these|all|any|future) )*(?:(?!spam|block|black)[\w-]+ ){0,2}"
    r"(?:lists?|database|mailings?|e-?mails|communications?|marketing|sequence|campaigns?|crm)\b"
)
_WRITE = r"(?:e-?mail|mail|contact|messag|writ|spamm?|bother|pester|reach(?:ing)? out|follow(?:ing)?[ -]up)(?:e|ing)?"
_MAILS = r"(?:e-?mails?|mails?|messages|spam|marketing|correspondence|communications?|contact)\b"
_SOME = r"(?:(?:any|all|more|further|future|the|these|those|your|such|this|unsolicited|marketing|sales|cold) )*"
_END = r"(?= ?(?:[.!?;]|$)|,? (?:please|pls|thanks|thank you|thx|now|immediately|asap)\b)"
_FOR_GOOD = rf"(?:{_END}| (?:again|back|any ?more|further|in (?:the )?future|or any\w*|going forward|ever)\b)"
_COMMAND_STARTS = (
    r"(?:^|[.,;:!?\"] ?|- |\b(?:please|pls|plz|kindly|just|and|so|but|thanks|interested|you (?:\w+ )?to"
    r"|(?:can|could|would|will) you|you (?:can|should|must)) )"
)
_COMMANDS = (
    rf"{_UNSUBSCRIBE}d?\b(?! ?[(<]?(?:https?:|mailto:)| (?:here|link|page|button|form|rate|flow|is|does|at|by)\w*\b)",
    rf"(?:remove|take) (?:me|us)(?: off| out)?(?: from this)?(?:{_END}|,)|lose my (?:e-?mail|address)",
    rf"remove(?: (?:this e-?mail )?from {_LIST}| please| pls)",
    r"(?:delete|erase|remove) (?:all )?(?:of )?(?:my|our) (?:personal )?"
    rf"(?:data|details|information|e-?mail(?: address)?)(?:{_END}|,| and | from your)",
    rf"(?:stop|quit|cease|discontinue|refrain from|enough with) (?:{_WRITE}(?:(?: to| with)? {_US}\b|{_END})"
    rf"|{_SOME}{_MAILS}|sending(?: {_US})?(?: {_SOME}{_MAILS}|(?: this| these| stuff)?{_END}))",
    rf"(?:do not|don'?t|never) (?:ever )?(?:{_WRITE}(?: to| with)?(?: {_US})?{_FOR_GOOD}"
    rf"|send(?: {_US})? (?:{_SOME}{_MAILS}|anything(?: else)?|these|this){_FOR_GOOD})",
    rf"no (?:more|further) {_MAILS}(?:{_END}|,)|no need to follow up{_FOR_GOOD}",
    rf"stop(?: it| this)?{_END}|cease and desist|go away|(?:fuck|piss|bugger|sod) off",
    rf"(?:this is|(?:reported|reporting|marked|marking)(?: this| you)? as) spam(?:{_END}|,)",
)
_I = r"\b(?:i|we)(?:'d|'m|'re| would| am| are)?"
_STATEMENTS = (
    rf"{_UNSUBSCRIBE} {_US}\b|opt {_US} out|leave (?:me|us) alone|(?:{_ABROAD})\b",
    rf"(?:{_I} (?:want|like|wish|need) to|^(?:want|wish) to|(?:do|can|may) (?:i|we)) (?:be )?{_UNSUBSCRIBE}d?\b"
    rf"(?! (?:of|from) (?!{_LIST}|this\b|your\b))",
    rf"{_I} (?:opting out|unsubscribing|object to {_SOME}(?:direct )?marketing)",
    rf"(?:(?:remove|delete|take|drop|get) {_US}|(?:be|we are|i am) (?:removed|taken|deleted)) "
    rf"(?:from|off|out of) (?:of )?(?:{_LIST}|your (?:records|system))",
    r"(?:do[ -]not[ -](?:contact|e-?mail)|suppression)\W+list",
    rf"(?:do not|don'?t|no longer) (?:want|wish|consent|accept)(?: to)? (?:be(?:ing)? (?:contacted|e-?mailed)"
    rf"|hear from you|(?:receive |receiving |get )?{_SOME}{_MAILS}(?:{_FOR_GOOD}| from you))",
    rf"{_I} (?:rather|prefer) (?:not (?:to )?(?:be contacted|(?:receive|get) {_SOME}{_MAILS})"
    rf"|(?:that |if )?you (?:didn'?t|did not|not|stopped) {_WRITE}(?: to)?(?: {_US})?{_FOR_GOOD})",
)
_ASKS = rf"(?m){_COMMAND_STARTS}(?:{'|'.join(_COMMANDS)})|{'|'.join(_STATEMENTS)}"
_ONLY_A_WORD = (
    rf"\W*(?:(?:please|pls)\W+)?(?:{_UNSUBSCRIBE}|stop|remove|baja|{_ABROAD})"
    r"(?:\W+(?:me|us|it|now|please|thanks|thank you|request))*\W*"
)
_SMALL_PRINT = r"\bif you (?:no longer|do not|don'?t|would|wish|are not|have received|received)\b[^.!?]*"
_WRAPPED = 55
"""A line this long was probably broken by the mail program, in the middle of a sentence."""


def _plain(text: str) -> list[str]:
    lines = (" ".join(line.split()) for line in text[:1500].lower().replace("\u2019", "'").splitlines())
    return [line for line in lines if line]


def is_only_the_word(subject: str) -> bool:
    """Whether a subject is only "unsubscribe" or the like, as a mail program's button writes it."""
    return re.fullmatch(_ONLY_A_WORD, subject.lower()) is not None


def asks(words: str) -> bool:
    """Whether the sender's own words ask for no more mail."""
    lines = _plain(words)
    by_line = "".join(line + (" " if len(line) >= _WRAPPED else "\n") for line in lines).strip()
    forms = (re.sub(_SMALL_PRINT, "", form) for form in (by_line, " ".join(lines)))
    return any(map(is_only_the_word, lines[:2])) or any(re.search(_ASKS, form) for form in forms)
