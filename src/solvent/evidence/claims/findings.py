"""What a verifier is given, and what it gives back. A feature adds a kind of evidence as a `Verifier`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from solvent.evidence.hooks import EvidencePart
from solvent.gate.action import Caller
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Citation:
    reference: str
    """What follows "KIND:" in the claim's evidence, or the whole of a URL."""
    quote: str
    """Words said to be in it, if any. A verifier need not look for them."""
    statement: str
    caller: Caller


@dataclass(frozen=True)
class Finding:
    """What the evidence shows. `verdicts.decide` then judges whether the statement says more."""

    holds: bool | None
    """Whether the evidence exists as cited. None when nobody can tell."""
    checked: str
    """One sentence on exactly what was looked at and found."""
    verbs: str = ""
    """A statement describes this evidence only if it uses one of these, such as "sent emailed"."""
    words: str = ""
    """Other words that such a statement may use."""
    names: Sequence[str] = ()
    """Addresses, paths and ids that it may use, each only as a whole."""
    passage: str = ""
    """Its text. The claim's quote must be in it, and a statement may repeat a run of its words."""
    whole: bool = True
    """False when the passage is only part of the text, so that a missing quote proves nothing."""
    source: Literal["receipt", "outside", "own"] = "receipt"
    """Who wrote the passage. What the venture wrote itself shows only that the words are there."""
    echoed: str = ""
    """What the venture itself told the outside source. Its repeating that proves nothing."""
    party: str = ""
    """The host of a page after redirects, or the other person's address."""


@dataclass(frozen=True)
class Verifier(EvidencePart):
    kind: str
    """Of the evidence that a claim cites, as in file:report.md."""
    run: Callable[[Venture, Citation], Finding]
    """Runs outside any transaction. If it raises SolventError, the claim is unverified, with that as the reason."""
