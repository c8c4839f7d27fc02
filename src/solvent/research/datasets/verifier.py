"""A query as a claim's evidence: it is rerun, and must give the claim's figures."""

from solvent.core.text import line
from solvent.evidence.claims.findings import Citation, Finding
from solvent.research.datasets import queries
from solvent.research.datasets.result import shown
from solvent.store.venture import Venture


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
        checked = f"{rerun}, and does not give {line(wrong[0].written, 40)}."
        return Finding(False if certain else None, checked, refutes=certain)
    # Names and text that the SQL supplies are the agent's own words, and bear nothing out.
    rows = [[it for it in row if not isinstance(it, str) or it not in query.statement] for row in result.rows]
    written = "; ".join(figure.written for figure in figures.find(citation.statement))
    return Finding(
        True,
        f"{rerun}, and gave: {line(str(result), 300)}.",
        passage="\n\n".join(" ".join(map(shown, row)) for row in rows),
        whole=False,
        detail=f"It gives the statement's figures ({written}). The agent wrote the SQL, so its aliases, strings and "
        f"comments show nothing: {line(query.statement, 1000)}",
    )
