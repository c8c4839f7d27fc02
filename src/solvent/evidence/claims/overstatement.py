"""Whether a statement says more than its evidence. In doubt it does: a paraphrase is left unverified."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

from solvent.evidence.claims.findings import Finding


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAME = "§"
_TOKEN = re.compile(
    r"(?:(?<![\w$£€¥])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
    r"|[$£€¥₹%<>≤≥~§?]|[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n\s*\n|\n(?=\s*[-*#|A-Z])")
_LINK_TARGET = re.compile(r"\]\([^()\s]{0,2000}\)")
_QUOTATION = re.compile(r'([^"“]+)["“](.+)["”][\s.]*', re.DOTALL)
_PAST = _set("was were had")
_FILLER = _set("a an the is are be been has have that it its s per now")
_SPEECH_VERBS = _set("says said states stated lists reports shows reads contains according wrote")
_ATTRIBUTION = _SPEECH_VERBS | _PAST | _set("to page site website file mail reply query live and")
_WE = _set("i we our my us me venture")
_EARNINGS = _set("revenue profit profits profitable sales sold earned earnings income paid customer customers orders")
_QUALIFIERS = _set(
    "not no never none nor neither cannot without false untrue myth denies denied if unless whether would could may "
    "might should hope hopes plan plans aim aims expect expects allegedly rumoured rumored claims claimed almost "
    "nearly about up under over less fewer least most from except until formerly previously once "
    "wrongly falsely think thinks believe believes rumour rumor alleges doubt doubts say only when "
    "k m bn thousand million billion % < > ≤ ≥ ~ ?"
)
"""Dropping one of these from a sentence can change what it means."""
_DENIALS = _set("not no never cannot down gone missing removed deleted failed offline dead")
_SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹"}


def tokens(text: str) -> list[str]:
    """Words, numbers and the signs that change them, whatever the case, spacing and punctuation."""
    plain = re.sub(r"n['\u2019]t\b", " not", normalize("NFKC", text).casefold().replace("\u2212", "-"))
    return [_number(token) if token[-1].isdecimal() else token for token in _TOKEN.findall(plain)]


def _number(token: str) -> str:
    digits = token.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _content(text: str) -> list[str]:
    return [token for token in tokens(text) if token not in _FILLER]


@dataclass(frozen=True)
class Passage:
    words: Sequence[str]
    sentence_of: Sequence[int]
    """For each word, the number of its sentence."""

    @classmethod
    def of(cls, text: str) -> "Passage":
        sentences = [tokens(sentence) for sentence in _SENTENCE_END.split(_LINK_TARGET.sub("]", text))]
        return cls(
            [word for sentence in sentences for word in sentence],
            [number for number, sentence in enumerate(sentences) for _ in sentence],
        )

    def has(self, quote: str) -> bool:
        wanted = Passage.of(quote).words
        return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(self.words)} "

    def asserts(self, run: Sequence[str]) -> bool:
        """Whether it has these words in a row, in sentences with no further qualifier such as "not" or "may"."""
        kept = [pair for pair in zip(self.words, self.sentence_of, strict=True) if pair[0] not in _FILLER]
        qualifiers: dict[int, set[str]] = {}
        for word, sentence in kept:
            if word in _QUALIFIERS:
                qualifiers.setdefault(sentence, set()).add(word)
        for start in _starts([word for word, _ in kept], list(run)):
            sentence = kept[start][1]
            ends = {sentence, kept[start + len(run) - 1][1]}
            # A run that spills into the next sentence must take in the whole of the first.
            opens = len(ends) == 1 or start == 0 or kept[start - 1][1] != sentence
            if opens and all(qualifiers.get(end, set()) <= set(run) for end in ends):
                return True
        return False


def _starts(words: list[str], run: list[str]) -> Iterator[int]:
    return (place for place, word in enumerate(words) if word == run[0] and words[place : place + len(run)] == run)


def describes(statement: str, finding: Finding) -> bool:
    """Whether it says only that the evidence is there: that a page is live, or that a mail was sent."""
    said = _content(_without_names(statement, finding.names))
    verbs = _set(finding.verbs)
    return not verbs.isdisjoint(tokens(statement)) and {*said} <= {*verbs, *tokens(finding.words), *_PAST, _NAME}


def _without_names(statement: str, names: Sequence[str]) -> str:
    for name in sorted(filter(None, names), key=len, reverse=True):
        statement = re.sub(rf"(?<![\w@./-]){re.escape(name)}(?![\w@/-]|\.\w)", f" {_NAME} ", statement, flags=re.I)
    return statement


def repeats(statement: str, finding: Finding) -> bool:
    """Whether the statement is a run of the passage's words, perhaps after "the page says"."""
    attribution, run = _split_attribution(statement, finding)
    about_us = finding.source == "own" or bool(_WE.intersection(run))
    if quotation := _QUOTATION.fullmatch(statement):
        speaker, rest = _split_attribution(quotation[1], finding)
        if speaker and not rest:
            attribution, run = speaker, _content(quotation[2])
            # Between quotation marks, "we" is whoever is named as speaking.
            if finding.source == "outside" and _WE.isdisjoint(attribution) and not _ATTRIBUTION.issuperset(attribution):
                about_us = False
    earnings = bool(_EARNINGS.intersection(run))
    if earnings and about_us:
        return False  # only the books can say that
    if not attribution and (about_us or (earnings and finding.source == "outside")):
        return False
    if f" {' '.join(run)} " in f" {' '.join(_content(finding.echoed))} ":
        return False
    return bool(run) and not {"i", "we"}.intersection(attribution) and Passage.of(finding.passage).asserts(run)


def _split_attribution(statement: str, finding: Finding) -> tuple[list[str], list[str]]:
    """Parts "the page says", if the statement begins so, from the words that follow."""
    for name in finding.names:
        if name.endswith((" wrote", " replied", " answered")):
            statement = re.sub(rf"{re.escape(name)}\b", r"\g<0> says", statement, count=1, flags=re.I)
    said = _content(_without_names(statement, finding.names))
    speakers = {_NAME, *tokens(finding.party), *_WE}
    opening = next((place for place, word in enumerate(said) if word not in _ATTRIBUTION | speakers), len(said))
    cut = max((place + 1 for place in range(opening) if said[place] in _SPEECH_VERBS), default=0)
    if cut and said[cut - 1] == "according":
        cut = opening
    return said[:cut], said[cut:]


def is_denial(statement: str) -> bool:
    """Whether it says that something is absent, so that missing evidence does not contradict it."""
    return bool(_DENIALS.intersection(tokens(statement)))


def money_words(amount: Decimal, currency: str) -> str:
    return f"{amount:f} {currency} {_SYMBOLS.get(currency.upper(), '')}"


def earnings_stated(statement: str, currency: str, *, unnamed: bool) -> Decimal | None:
    """What the venture is flatly said to have earned. `unnamed` takes "revenue is 5" to be about the venture."""
    sign = f"(?:{re.escape(_SYMBOLS.get(currency, currency.lower()))}|{currency.lower()})"
    number = r"(\d{1,12}(?:\.\d+)?)"
    found = re.match(
        rf"(?:(?:we|i|our|my|venture) ){'?' if unnamed else ''}(?:(?:total|net|gross|already|just|today) )*"
        r"(?:earned|made|revenue|sales|profit|income|earnings) (?:(?:of|so|far|today|reached|totalled|totaled|over) )*"
        rf"(?:{sign} {number}|{number} {sign})(?:$| (?:in|of|from|so|today|this|since|revenue|sales|profit)\b)",
        " ".join(word for word in _content(statement) if word not in _PAST),
    )
    return Decimal(found[1] or found[2]) if found else None
