"""Makes an agent's own account of its work fit to share. Code takes out what it can prove, and the reader checks."""

import re
from collections.abc import Container, Iterator, Mapping

from solvent.core.events import OWNER
from solvent.screening import reader
from solvent.screening.reader import Question
from solvent.store.log import ERASED
from solvent.store.upkeep import OnErase
from solvent.store.venture import Venture
from solvent.venture import charter

QUESTION = Question(
    "shared text",
    "An AI agent's note on its own work is to be published. […] marks what was removed.",
    {
        "private": "identifies a person or customer (name, address, account), or repeats what one or the owner said",
        "public": "none of that",
    },
    examples=[
        ("Sent the file to Mrs Okafor at 4 Mill Lane.", "private"),
        ("Cleaned a list for […] and raised the price to $40.", "public"),
    ],
    outgoing=True,
    needed=lambda settings: settings.journal.remote and settings.journal.agent_accounts,
)
REMOVED = "[…]"
_QUOTATION_WORDS = 6
_IDENTIFIER = re.compile(
    r"""\S*@\S+ | \w+://\S+ | \b(?:[\w-]+\.)+[^\W\d_]{2,}\b(?:/\S*)?  # an address, a link, a host or a file
    | \b[A-Z]{2}\d\d(?:\ ?[A-Z0-9]{4}){2,7}(?:\ ?[A-Z0-9]{1,3})?\b  # an IBAN
    | \b[a-z]{2,8}_\w*\d\w* | \b[^\W\d_]+-?\d{5}\w*  # a service's id, or a reference
    | (?P<date>\b\d{4}-\d\d-\d\d\b(?![\ -]?\d{3})) | \+?\(?\d(?:[\ ()./-]{0,2}\d){5,}  # a phone or account number
    """,
    re.VERBOSE,
)


def cleared(venture: Venture, texts: Mapping[int, str], may_ask: Container[int]) -> dict[int, str]:
    """Those that may be shared, as they may be. Of texts outside `may_ask`, only earlier readings count.

    Each text is under the number of its event.
    """
    if not texts:
        return {}
    names, others_words = _of_others(venture, {run for text in texts.values() for run in _runs(text)})
    found = {}
    for seq, text in texts.items():
        if ERASED in text or not others_words.isdisjoint(_runs(text)):
            continue
        text = _without(names, text)
        reading = (reader.ask if seq in may_ask else reader.known)(venture, QUESTION, text)
        if reading and reading.answer == "public":
            found[seq] = text
    return found


def _without(names: set[str], text: str) -> str:
    text = _IDENTIFIER.sub(lambda found: found["date"] or REMOVED, text)
    text = re.sub(
        r"\w+", lambda word: REMOVED if word[0].casefold() in names and not word[0].islower() else word[0], text
    )
    return re.sub(rf"(?:{re.escape(REMOVED)} )+(?={re.escape(REMOVED)})", "", text)


def _of_others(venture: Venture, runs: set[str]) -> tuple[set[str], set[str]]:
    """The words of every name that is on record, and those of `runs` that the owner or a customer wrote."""
    names, written = set(_words(venture.settings.seller.name)), set[str]()
    with venture.store.read():
        for part in venture.parts(OnErase):
            for writing in part.writings(venture, lambda address: True):
                names.update(_words(writing.name))
                written |= runs.intersection(_runs(f"{writing.subject} {writing.text}"))
        kinds = [kind for kind in venture.log.kinds() if venture.declaration(kind).ACTOR == OWNER]
        by_owner = (venture.log.body(event.body) for event in venture.log.scan(kinds=kinds)) if kinds else ()
        for text in (charter.mission(venture), *by_owner):
            written |= runs.intersection(_runs(text))
    return {name for name in names if len(name) > 1}, written


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _runs(text: str) -> Iterator[str]:
    """Each run of words that is too long to be repeated by chance."""
    words = _words(text)
    return (" ".join(words[n : n + _QUOTATION_WORDS]) for n in range(len(words) - _QUOTATION_WORDS + 1))
