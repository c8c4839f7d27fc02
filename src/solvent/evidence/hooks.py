"""What a feature can add to claims, the funnel and the journal. `Verifier` is in `claims/findings.py`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from solvent.core.events import Event, Payload
from solvent.core.features import Hook, Part
from solvent.gate.events import ActionDone
from solvent.store.venture import Venture

Trigger = type[Payload] | str
"""A kind of event, or the name of an action, which stands for its receipts."""


def kind_of(on: Trigger) -> type[Payload]:
    return ActionDone if isinstance(on, str) else on


def is_of(event: Event, on: Trigger) -> bool:
    return event.kind == kind_of(on).KIND and (not isinstance(on, str) or ActionDone.of(event).action == on)


class EvidencePart(Part):
    """Goes in the feature's `evidence.py`. What a feature recorded still counts after it is switched off."""

    FILE = "evidence"
    WHEN = "ever on"


@dataclass(frozen=True)
class FunnelSource(EvidencePart):
    """Makes marks in the funnel, by calling `marks.reach`."""

    on: Trigger
    run: Callable[[Venture, Event], None]
    """Sees each such event once, inside `store.write()`. An action's marks are credited to its agent."""


class Visitors(EvidencePart, Hook[Callable[[Venture, datetime], int]]):
    """How many had come by that moment. Where nothing counts them, the funnel has no such stage."""


@dataclass(frozen=True)
class JournalLine(EvidencePart):
    """Something that the journal counts each day."""

    on: Trigger
    title: str
    """Of its count on the published page."""
    place: int
    """Orders the counts."""
    listed: bool = False
    """The owner's page has a line for each event."""
    group: Callable[[Event], str] | None = None
    """The owner's page counts the events under the titles that this gives."""
    only: Callable[[Event], bool] = lambda _: True
    """Which events the published count takes in."""


@dataclass(frozen=True)
class OwnAddress:
    url: str
    is_repository: bool = False
    takes_money: bool = False

    @property
    def place(self) -> str:
        """Without the scheme or a final slash."""
        return self.url.partition("://")[2].rstrip("/")


class OwnAddresses(EvidencePart, Hook[Callable[[Venture], Iterable[OwnAddress]]]):
    """Where the venture publishes. A page there is its own word, and so no witness for a claim."""


def own_addresses(venture: Venture) -> list[OwnAddress]:
    return [address for hook in venture.parts(OwnAddresses) for address in hook.run(venture)]
