"""What Cloudflare needs of the owner."""

from solvent.connectors.cloudflare.settings import CloudflareSettings
from solvent.gate.needs import NoticeKind, Rank, while_set

FEATURE = (NoticeKind("site", while_set(CloudflareSettings), rank=Rank.HALTED, dismissible=True),)
