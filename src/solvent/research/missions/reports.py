"""Keeping a report: only with new evidence, word for word, and with each figure checked against what it cites."""

import re
from collections.abc import Iterator
from decimal import Decimal
from hashlib import sha256
from itertools import pairwise

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.evidence.claims import register
from solvent.evidence.claims.register import Claim
from solvent.gate.action import Caller
from solvent.research.datasets import catalog, figures, queries
from solvent.research.datasets.queries import Query
from solvent.research.missions import record
from solvent.research.missions.record import Report
from solvent.store.venture import Venture
from solvent.venture import task_board
from solvent.venture.events import OwnerTold

MOST_SOURCES = 60
_CITATIONS = re.compile(r"\[(?:query|queries|claim)[^\]\n]{1,200}\]", re.I)
_SOURCE = re.compile(r"(query|queries|claim)s?[ :#]*(\d{1,9}(?:(?:, ?| and )\d{1,9})*)", re.I)
_LISTING = re.compile(r"\s*(\||[-*+] |\d\d?[.)] )")
_CAPTION = re.compile(r"\W*(?:sources?\W*)?", re.I)
_SENTENCE_END = re.compile(r"(?<=[a-z)\]%\d][.!?])(?<![#*][ *]\d\.)\s+(?=[A-Z*])|\n(?=\s*(?:[-*+#|>]|\d\d?[.)] ))|;\s")


def cited(text: str) -> list[str]:
    found = (source for citation in _CITATIONS.findall(text) for source in _SOURCE.findall(citation))
    names = (
        f"{'claim' if kind.lower() == 'claim' else 'query'} {int(number)}"
        for kind, numbers in found
        for number in re.findall(r"\d+", numbers)
    )
    return list(dict.fromkeys(names))


def sources(venture: Venture, text: str) -> dict[str, Query | Claim]:
    """Raises for one that does not exist, or that cannot stand as evidence."""
    if len(names := cited(text)) > MOST_SOURCES:
        raise SolventError(f"A report can cite at most {MOST_SOURCES} sources.")
    return {name: _source(venture, *name.split()) for name in names}


def _source(venture: Venture, kind: str, number: str) -> Query | Claim:
    if kind == "query":
        queries.require_evidence(query := queries.get(venture, int(number)))
        return query
    claim = register.get(venture, int(number))
    if claim.verdict == "contradicted" or (claim.kind == "fact" and not claim.evidence_holds):
        raise SolventError(f"Claim {claim.id} is {claim.verdict}. {claim.reason}", "Leave it out, or write UNKNOWN.")
    return claim


def _digest(source: Query | Claim) -> str:
    """Of the answer alone, so that the same answer from other SQL does not count as new evidence."""
    said = sorted(map(str, source.result.rows)) if isinstance(source, Query) else source.statement.lower().split()
    return sha256(str(said).encode()).hexdigest()[:16]


def _covered(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each paragraph with its sources. A table or list can take those before it, or of a "Source:" line beneath."""
    names: list[str] = []
    for paragraph, following in pairwise([*re.split(r"\n\s*\n", text), ""]):
        caption = cited(following) if _CAPTION.fullmatch(_CITATIONS.sub("", following)) else []
        names = cited(paragraph) or caption or (names if _LISTING.match(paragraph) else [])
        yield paragraph, names


def faults(text: str, known: dict[str, Query | Claim]) -> Iterator[str]:
    """Each figure that the sources of its paragraph do not bear out."""
    for paragraph, names in _covered(text):
        results = [(it.statement, it.result) for name in names if isinstance(it := known[name], Query)]
        claimed: list[Decimal] = [
            number
            for name in names
            if isinstance(it := known[name], Claim)
            for number in figures.numbers_in(it.statement)
        ]
        for sentence in _SENTENCE_END.split(paragraph):
            for figure in figures.unsupported(_CITATIONS.sub("", sentence), results, claimed):
                if figure.rank and sentence.lstrip().startswith("#"):  # "The top 1%" names a topic.
                    continue
                cause = f"does not agree with {' or '.join(names)}" if names else "cites no [query N] or [claim N]"
                cause = "must be written like 1,234.5" if figure.value is None else cause
                yield f"{line(figure.written, 40)} in {line(sentence, 70)!r} {cause}."


def has_news(venture: Venture, last: Report) -> bool:
    """Whether new data, a task's result or the owner's word has come since that version."""
    return bool(
        catalog.has_new_data(venture, last.seq)
        or any(task.agent != last.agent for task in task_board.of(venture).done_since(venture, last.seq))
        or venture.log.events(after=last.seq, kinds=[OwnerTold], first=1)
    )


def keep(venture: Venture, caller: Caller, text: str) -> Report:
    """Inside `store.write()`. Without new evidence, a version may only mend the faults of the one before."""
    known = sources(venture, text)
    digests, found = {name: _digest(source) for name, source in known.items()}, list(faults(text, known))
    if last := record.last_report(venture):
        seen = {digest for earlier in record.cited_so_far(venture) for digest in earlier.values()}
        mends = last.faults and not found
        if text == last.text or not (set(digests.values()) - seen or has_news(venture, last) or mends):
            raise SolventError(
                f"There is no new evidence since version {last.id}, which stands.",
                "Ask a question, add a task, or use mission.end without a text.",
            )
    return record.add_report(venture, caller, text, digests, found)


def listed(found: list[str]) -> str:
    return "\n".join([*found[:10], *([f"And {len(found) - 10} more."] if found[10:] else [])])
