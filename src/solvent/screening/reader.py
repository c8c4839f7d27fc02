"""The reader: one small call to a model, for a question that takes understanding. With no answer, the owner decides."""

from dataclasses import dataclass
from hashlib import sha256

from solvent.core.errors import SolventError
from solvent.core.text import clip, line, nearest
from solvent.screening import reader_trial, readings
from solvent.screening.events import ReadingMade, ReadingOverruled
from solvent.screening.question import TOO_LONG, UNSURE, Question
from solvent.screening.readings import Kept
from solvent.store.database import StoreError
from solvent.store.venture import Venture

__all__ = ["Question", "Reading", "ask", "known", "overrule", "reading_of", "share_left"]

_LONGEST_KEPT = 2000
"""Bytes of a text that are kept for the owner to see."""


@dataclass(frozen=True)
class Reading:
    id: int | None
    """For the owner to overrule. None if the model could not be asked, which is worth trying again later."""
    answer: str | None
    """None: unsure, down, unaffordable, stopped, too weak to trust, or nonsense."""
    passage: str = ""
    """The words of the text that it pointed at."""
    why_none: str = ""
    """A sentence for the owner."""
    by_owner: bool = False


def ask(venture: Venture, question: Question, text: str, *, context: str = "", about: str = "") -> Reading:
    """Each text is asked about once. Only StoreError is raised. Never call it inside a transaction.

    `context` is trusted text, such as the constitution. `about` tells the owner, and `erase`, whose text it is: an
    address, say. The model does not see it.
    """
    if reading := known(venture, question, text, context=context):
        return reading
    from solvent.screening.reader_model import ReaderModel  # heavy, and most texts are known

    try:
        with ReaderModel(venture) as model:
            reader_trial.require_passed(venture, model.name, question, model.choose)
            choice = model.choose(question, text, context)
    except StoreError:
        raise
    except SolventError as error:
        return Reading(None, None, why_none=f"The reader could not be asked. {line(str(error), 400)}")
    word, start, end = choice or (None, 0, 0)
    may_be_secret = question.secret and word in (*question.secret, UNSURE, TOO_LONG, None)
    shown = "" if may_be_secret else clip(text, _LONGEST_KEPT)
    if shown and text[start:end] not in shown:
        shown += f"\n{text[start:end]}"
    digest = _digest(question, text, context)
    with venture.store.write():
        if (kept := readings.find(venture, digest)) is None:
            number = readings.next_id(venture)
            made = ReadingMade(reading=number, question=question.name, answer=word, model=model.name)
            seq = venture.log.append(made, body=f"{about}\n{shown}".strip())
            identity = reader_trial.identity(venture, model.name)
            kept = Kept(number, digest, question.name, list(question.answers), word, start, end, identity, seq)
            readings.add(venture, kept)
    return reading_of(venture, kept, text)


def known(venture: Venture, question: Question, text: str, *, context: str = "") -> Reading | None:
    """The answer that was kept, if there is one. It calls no model."""
    kept = readings.find(venture, _digest(question, text, context))
    return reading_of(venture, kept, text) if kept else None


def share_left(venture: Venture) -> float:
    """From 0 to 1: how much is left of what incoming texts may use today."""
    from solvent.screening import reader_model, reader_share

    try:
        return reader_share.incoming_left(venture, reader_model.chosen(venture))
    except StoreError:
        raise
    except SolventError:
        return 1  # with no model, `ask` says so


def overrule(venture: Venture, reading_id: int, answer: str) -> None:
    """Logs `ReadingOverruled`, which features may react to."""
    with venture.store.write():
        if (kept := readings.get(venture, reading_id)) is None:
            raise SolventError(f"There is no reading {reading_id}.", "`solvent readings` lists them.")
        if answer not in kept.answers:
            raise SolventError(f"{answer[:40]!r} is no answer to reading {reading_id}.", nearest(answer, kept.answers))
        if answer != kept.owner_answer:
            readings.set_owner_answer(venture, reading_id, answer)
            venture.log.append(ReadingOverruled(reading=reading_id, question=kept.question, answer=answer))


def _why_none(venture: Venture, kept: Kept) -> str:
    """Why this reading decides nothing, or "" if it does."""
    if kept.owner_answer:
        return ""
    if kept.answer is None:
        return "The reader's reply made no sense."
    if kept.answer == UNSURE:
        return "The reader was unsure."
    if kept.answer == TOO_LONG:
        return "The text is too long for the reader's model."
    return "The reader has since proved too weak to trust." if reader_trial.is_weak(venture, kept.model) else ""


def reading_of(venture: Venture, kept: Kept, text: str = "") -> Reading:
    """It has its passage only if the text is given."""
    why = _why_none(venture, kept)
    answer = None if why else kept.owner_answer or kept.answer
    return Reading(kept.id, answer, text[kept.passage_start : kept.passage_end], why, bool(kept.owner_answer))


def _digest(question: Question, text: str, context: str) -> str:
    return sha256(repr((question.name, context, text)).encode()).hexdigest()
