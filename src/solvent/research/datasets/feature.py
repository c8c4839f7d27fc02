"""What datasets add to a venture. Until there is a snapshot, it offers and says nothing."""

from datetime import timedelta

from solvent.core.clock import span
from solvent.core.settings.root import Settings
from solvent.core.text import count, line
from solvent.gate import features
from solvent.gate.features import Chore, Faults, Feature, Section
from solvent.research.datasets import actions, catalog
from solvent.research.datasets.events import SnapshotAdded
from solvent.research.datasets.settings import DatasetSettings
from solvent.store.venture import Venture
from solvent.venture.events import Launched


def section(venture: Venture, agent: str) -> str:
    if not (names := catalog.names(venture)) or actions.Query.name not in features.offered(venture, agent):
        return ""
    lines = ["In SQL, NAME is the latest snapshot and NAME_all is all of them, with snapshot and taken_at."]
    for snapshot in (catalog.latest(venture, name) for name in names):
        fields = ", ".join(f"{name} {kind}{' key' * (name == snapshot.key)}" for name, kind in snapshot.fields.items())
        missed = catalog.missed(venture, snapshot.dataset, snapshot.taken_at, venture.now())
        since = f", {count(missed, 'observation')} missed since" if missed else ""
        lines.append(
            f"- {snapshot.dataset}({line(fields, 500)}): {count(snapshot.size, 'row')} in snapshot {snapshot.id}, "
            f"{span(venture.now() - snapshot.taken_at)} old{since}"
        )
    return "\n".join(lines)


class ChoreIfConfigured(Chore):
    def is_wanted(self, settings: Settings) -> bool:
        return bool(settings.named(DatasetSettings))


def observe(venture: Venture) -> None:
    from solvent.research.datasets import observations

    observations.tend(venture)


FEATURE = Feature(
    ChoreIfConfigured("observations", timedelta(minutes=1), observe, (SnapshotAdded, Launched)),
    actions.Query(),
    actions.Summary(),
    actions.History(),
    actions.Changes(),
    actions.Anomalies(),
    Section("Datasets", section, 2000),
    Faults(catalog.faults),
)
