"""Events of the owner's commands that no lower row reads."""

from solvent.core.decoder import Money
from solvent.core.events import ByOwner, OwnerEvent


class RolledBack(OwnerEvent, kind="owner.rolled_back", says="{body}"):
    checkpoint: int
    before: bool
    undo: int | None
    """The checkpoint that takes the rollback back."""


class TokenIssued(ByOwner, kind="token.issued", says="A token was made for the role of {role}", level="detail"):
    role: str
    agent: str | None


class TokenRevoked(ByOwner, kind="token.revoked", says="Token {token} revoked", intervenes=False):
    token: int


class LimitChanged(OwnerEvent, kind="owner.limit_changed", says="Changed the {limit} from {was} to {amount}"):
    limit: str
    was: Money
    amount: Money
    via: str


class SetupChanged(ByOwner, kind="setup.changed", says="Set-up: {name} was {how}", intervenes=False):
    name: str
    how: str
