"""What datasets need of the owner."""

from solvent.gate.needs import NoticeKind
from solvent.research.datasets.settings import DatasetSettings

FEATURE = (NoticeKind("collector", lambda venture, notice: notice.name in venture.settings.named(DatasetSettings)),)
