"""What sites need of the owner."""

from solvent.gate.needs import NoticeKind, Rank
from solvent.sites import register
from solvent.store.venture import Venture


def _is_hosted(venture: Venture, name: str) -> bool:
    site = register.find(venture, name)
    return bool(site and getattr(venture.settings, site.host, None))


FEATURE = (
    NoticeKind("site", lambda venture, notice: _is_hosted(venture, notice.name), rank=Rank.HALTED, dismissible=True),
)
