"""What the storefront needs of the owner."""

from solvent.gate.needs import NoticeKind, Rank, while_set
from solvent.storefront.settings import StorefrontSettings

FEATURE = (NoticeKind("storefront", while_set(StorefrontSettings), rank=Rank.HALTED),)
