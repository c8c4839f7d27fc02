"""A query as a claim's evidence: it is rerun, and must give the claim's figures."""

import re

from solvent.core.text import line
from solvent.evidence.claims.findings import Citation, Finding
from solvent.evidence.claims.overstatement import tokens
from solvent.research.datasets import catalog, queries
from solvent.research.datasets.queries import Query
from solvent.research.datasets.result import shown
from solvent.store.venture import Venture

_MEANINGS = {
    "sum": "sum total totals",
    "avg": "average mean",
    "median": "median",
    "max": "highest largest maximum",
    "min": "lowest smallest minimum",
    "count": "count number rows",
}


def verify(venture: Venture, citation: Citation) -> Finding:
    """The reference is a query's number, or SQL."""
    from solvent.research.datasets import figures

    reference = citation.reference.strip()
    numbered = reference.isdecimal() and len(reference) < 19
    query = queries.get(venture, int(reference)) if numbered else queries.ask(venture, citation.caller, reference)
    queries.require_evidence(query)
    queries.require_repeatable(venture, query)
    result, rerun = query.result, f"Query {query.id} was rerun over {', '.join(query.result.datasets)}"
    if wrong := figures.unsupported(citation.statement, [(query.statement, result)]):
        certain = not result.cut and any(figure.value is not None and not figure.bound for figure in wrong)
        return Finding(False if certain else None, f"{rerun}, and does not give {line(wrong[0].written, 40)}.")
    # Names and text that the SQL supplies are the agent's own words, and bear nothing out.
    rows = [[it for it in row if not isinstance(it, str) or it not in query.statement] for row in result.rows]
    passage = "\n\n".join(" ".join(map(shown, row)) for row in rows)
    written = " ".join(figure.written for figure in figures.find(citation.statement))
    verbs = " ".join(tokens(written))
    checked = f"{rerun}, and gave: {line(str(result), 300)}."
    return Finding(
        True, checked, verbs=verbs, words=f"{passage} {_words(venture, query)}", passage=passage, whole=False
    )


def _words(venture: Venture, query: Query) -> str:
    """Words that a claim may use for the query: its datasets, its columns and how it sums them up."""
    sql, datasets = query.statement.lower(), query.result.datasets
    used = [name for it in datasets for name in catalog.latest(venture, it).fields if re.search(rf"\b{name}\b", sql)]
    meanings = [words for function, words in _MEANINGS.items() if re.search(rf"\b{function}\s*\(", sql)]
    return " ".join(["in of dataset", *datasets, *used, *(f"{name}s" for name in used), *meanings])
