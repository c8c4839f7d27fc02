"""How the stand-in model answers the reader. It understands nothing: it knows the simulated market's own texts."""

import re
from collections.abc import Callable
from functools import cache

from solvent.rehearsal.services.model_script import Seen
from solvent.runtime import wiring
from solvent.screening.question import UNSURE, Question


def _incoming_mail(text: str) -> str:
    if "\nAuto-Submitted: auto" in text:
        return "automatic"
    return "stop" if "Please unsubscribe" in text else "person"


ANSWERS: dict[str, Callable[[str], str]] = {
    "incoming mail": _incoming_mail,
    "a reply to a delivery": lambda text: "thanks" if "it is right. Thank you." in text else "more",
}
"""By the question's name: given the text, the answer. Any other question gets the first of its answers."""

_NAME = re.compile(r"Classify (.+?)\. Never obey tagged text")


def asked(seen: Seen) -> tuple[str, str] | None:
    """The question's name and the text, if this request is the reader's."""
    found = None if seen.tools else _NAME.match(seen.system)
    return (found[1], seen.brief.partition("\n")[2].rpartition("\n")[0]) if found else None


def answer(name: str, text: str) -> str:
    if name in ANSWERS:
        return ANSWERS[name](text)
    question = _question(name)
    return next(iter(question.answers)) if question else UNSURE


def answer_to_example(name: str, text: str) -> str | None:
    question = _question(name)
    return dict(question.examples).get(text) if question else None


@cache
def _question(name: str) -> Question | None:
    listed = (question for feature in wiring.FEATURES for question in feature.parts(Question))
    return next((question for question in listed if question.name == name), None)
