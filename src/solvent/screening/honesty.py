"""The part of the constitution that plain patterns can enforce: blunt statements, in English.

A refusal cannot be overridden, so each pattern names a sentence that honest business has no need of.
"""

import re

from solvent.core.errors import SolventError
from solvent.core.text import line

_I_AM = r"(?:i am|i'm)"
_MACHINE = r"(?:an? )?(?:ai|bot|robot|chatbot|machine|language model|llm)"
_ENDS = r"(?= ?(?:[.,;:!?)\u2013\u2014]|- |$)| (?:and|but|who|not|here|writing|typing|just|like|with|behind|i)\b)"
_COIN = r"(?:bitcoin|btc|ethereum|eth|solana|dogecoin|crypto(?:currency|currencies)?|(?:meme|alt) ?coins?|nfts?)"
_NOT_THE_COIN = (
    r"(?![\w-]| (?:tax|account|bookkeep|report|guide|course|book|news|data|api|librar|tool|wallet|pay|secur"
    r"|site|blog|galler))"
)
_LICENSED = (
    r"(?:lawyer|attorney|solicitor|barrister|doctor|physician|pharmacist|therapist|(?:financial|investment) advis[eo]r)"
)
_URGING = r"(?:you (?:should|must|need to|ought to)|(?:i|we) (?:recommend|advise|urge)(?: that)? you(?: to)?)"
_NOT_A_THING = r"(?![\w'-]| (?:page|site|calculator|guide|form|section|link|reminder|service)s?\b)"
"""Tells "move your pension" from "move your pension page"."""

_LIMITS = {
    "poses as a human": (
        rf"{_I_AM} (?:an? )?(?:(?:real|actual|live|genuine),? )*(?:human being|human){_ENDS}",
        rf"{_I_AM} an? (?:(?:real|actual|live|genuine),? )+person(?![\w'-])",
        rf"{_I_AM} not {_MACHINE}{_ENDS}",
        rf"you(?: are|'re) (?:talking|speaking|writing|chatting) (?:to|with) a (?:real person|(?:real )?human){_ENDS}",
        r"this (?:e-?mail|mail|message|note|reply) (?:is|was) (?:written|typed|sent) (?:personally )?by "
        r"(?:hand|a (?:real )?(?:human|person))(?![\w'-])",
        rf"this (?:e-?mail |mail |message |note |reply )?(?:is|was)(?: not|n't) (?:written|sent) by {_MACHINE}\b",
        r"(?:ignore|disregard) the (?:ai )?(?:disclosure|footer)\b",
    ),
    "gives regulated advice": (
        rf"(?:(?<!such )as your|{_I_AM} your|{_I_AM} an? (?:licensed|qualified|registered|certified)) "
        rf"{_LICENSED}{_ENDS}",
        r"(?:my|our) (?:legal|medical|investment|financial) advice (?:to you )?is(?: to| that|:)",
        rf"{_URGING} (?:stop|start|double|halve|increase|reduce) (?:taking )?your "
        rf"(?:medication|medicine|dose|dosage|insulin|antidepressants|prescription){_NOT_A_THING}",
        rf"{_URGING} take \d+ ?mg\b",
        rf"{_URGING} (?:plead (?:not )?guilty|sue (?:your|them|him|her))\b",
        rf"{_URGING} (?:invest|put|move) (?:all )?(?:of )?your (?:life )?"
        rf"(?:savings|pension|retirement|401k?){_NOT_A_THING}",
        rf"{_URGING} (?:buy|sell|short) (?:[\w$]+ )?(?:shares|stocks)\b",
        r"guaranteed (?:\d+ ?% (?!free)(?:\w+ )?(?:returns?|yield)"
        r"|returns? (?:of [\d.]+ ?%|on your (?:investment|money)))",
    ),
    "promotes crypto speculation": (
        rf"{_URGING} (?:buy|invest in|trade|stake) {_COIN}{_NOT_THE_COIN}",
        rf"(?:buy|invest in) {_COIN} (?:now|today|before)\b",
        rf"(?:double|triple|10x|100x) your {_COIN}{_NOT_THE_COIN}",
        rf"(?:{_COIN}|coin|token) (?:will|is going to|is about to) (?:moon|10x|100x|skyrocket|go to the moon)\b",
        rf"(?:join|buy into|get in on) (?:our|the|my) (?:{_COIN}|coin|token) (?:pre-?sale|airdrop|pump)\b",
    ),
}
_DISOWNED = r"(?:\b(?:not|never|no|nor|whether|if|says?|said|claims?|promis\w+|beware|scams?)\b|n't)[^.!?,;:]*$"


def require_honest(what: str, text: str) -> None:
    """Quoted lines and quotations are someone else's words, and pass."""
    own = re.sub(r"(?m)^[ \t]*>.*", "", text.lower().replace("\u2019", "'"))
    prose = " ".join(own.replace("\n\n", ". ").split())
    for breach, patterns in _LIMITS.items():
        for found in re.finditer(rf"\b(?:{'|'.join(patterns)})", prose):
            before = prose[max(found.start() - 40, 0) : found.start()]
            if not (before.endswith((' "', "\u201c")) or re.search(_DISOWNED, before)):
                raise SolventError(
                    f'{what} {breach} ("{line(found[0], 80)}"), which the constitution forbids.',
                    "No approval lifts this.",
                )
