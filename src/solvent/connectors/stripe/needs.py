"""What Stripe needs of the owner."""

from solvent.connectors.stripe.settings import StripeSettings
from solvent.gate.needs import NoticeKind, Rank, while_set
from solvent.owner.wording import InRoom

FEATURE = (NoticeKind("stripe", while_set(StripeSettings), rank=Rank.HALTED), InRoom("Settings", "links"))
