"""Lets a claim cite a query. The datasets' code is loaded only when one does."""

from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.gate.features import Feature
from solvent.store.venture import Venture


def _verify(venture: Venture, cited: Citation) -> Finding:
    from solvent.research.datasets import verifier

    return verifier.verify(venture, cited)


FEATURE = Feature(Verifier("query", _verify))
