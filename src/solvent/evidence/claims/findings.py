"""What a verifier is given, and what it gives back. A feature adds a kind of evidence as a `Verifier`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from solvent.core.features import Part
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
    """About the evidence alone. Whether the statement says more than this is judged afterwards, for every kind."""

    holds: bool | None
    """None when nobody can tell."""
    checked: str
    """One sentence on exactly what was looked at and found."""
    verbs: str = ""
    """Words, of which a statement must use one to be about this evidence, such as "sent emailed"."""
    words: str = ""
    """Other words that it bears out."""
    names: Sequence[str] = ()
    """Addresses, paths and ids that it bears out, each only as a whole."""
    passage: str = ""
    """Its text. The claim's quote must be in it, and a statement may repeat a run of its words."""
    whole: bool = True
    """False when the passage is only part of the text, so that a missing quote proves nothing."""
    source: Literal["receipt", "outside", "own"] = "receipt"
    """Who wrote the passage. What the venture wrote itself shows only that the words are there."""
    echoed: str = ""
    """What the venture itself told an outside source, which is no witness when it says that back."""
    party: str = ""
    """The host of a page after redirects, or the other person's address."""


@dataclass(frozen=True)
class Verifier(Part):
    kind: str
    """Of the evidence that a claim cites, as in file:report.md."""
    run: Callable[[Venture, Citation], Finding]
    """Runs outside any transaction. If it raises SolventError, the claim is unverified, with that as the reason."""
