"""Snapshots, queries and observations."""

from datetime import datetime

from solvent.core.events import Payload


class SnapshotAdded(Payload, kind="dataset.added", topic="evidence"):
    SAYS = "Snapshot {snapshot} of {dataset} added: {rows}"
    snapshot: int
    dataset: str
    rows: int
    file: str
    taken_at: datetime
    intervention: bool = False


class Queried(Payload, kind="dataset.queried", says="Query {query} gave {rows}: {body}", topic="evidence"):
    query: int
    through: int
    rows: int


class ObservationEvent(Payload, kind="observation."):
    dataset: str
    due_at: datetime
    snapshot: int | None


class ObservationMet(ObservationEvent, kind="observation.met"):
    SAYS = "The observation of {dataset} was made on time"


class ObservationMissed(ObservationEvent, kind="observation.missed", problem=True):
    SAYS = "The observation of {dataset} was missed"
