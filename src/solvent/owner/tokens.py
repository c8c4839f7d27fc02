"""Who may use the control room and the API. Only a token's hash is stored, so a token is shown once."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Literal, TypeVar

from solvent.core.errors import SolventError
from solvent.owner.events import TokenIssued, TokenRevoked
from solvent.store.database import StoreError
from solvent.store.venture import Venture

T = TypeVar("T")
Role = Literal["owner", "viewer", "worker"]


@dataclass(frozen=True)
class Token:
    id: int
    role: Role
    agent: str | None
    created_at: datetime


def issue(venture: Venture, role: Role, agent: str | None = None) -> str:
    if agent is not None and not venture.settings.agent(agent).external:
        raise SolventError(f"{agent} is not an outside worker.", f"Set external = true under [agents.{agent}].")
    token, store, now = f"solvent_{secrets.token_urlsafe(32)}", venture.store, venture.now()
    with store.write():
        seq = venture.log.append(TokenIssued(role=role, agent=agent))
        store.insert("tokens", id=seq, hash=_hash(token), role=role, agent=agent, created_at=now)
    return token


def identify(venture: Venture, token: str) -> Token | None:
    return venture.store.row(Token, "SELECT * FROM tokens WHERE hash = ?", _hash(token))


def find(ventures: Iterable[Venture], token: str) -> tuple[Venture, Token] | None:
    """The venture that a token belongs to."""
    return first_to_know(ventures, lambda venture: identify(venture, token)) if token else None


def first_to_know(ventures: Iterable[Venture], ask: Callable[[Venture], T | None]) -> tuple[Venture, T] | None:
    """The first venture for which `ask` has an answer. One whose database fails does not shut out the others."""
    failure = None
    for venture in ventures:
        try:
            if found := ask(venture):
                return venture, found
        except StoreError as error:
            failure = error
    if failure:
        raise failure
    return None


def in_force(venture: Venture) -> list[Token]:
    return venture.store.rows(Token, "SELECT * FROM tokens ORDER BY id")


def revoke(venture: Venture, token_id: int) -> None:
    with venture.store.write():
        if not venture.store.value("DELETE FROM tokens WHERE id = ? RETURNING id", token_id):
            raise SolventError(f"There is no token {token_id}.", "`solvent token --list` shows them.")
        venture.log.append(TokenRevoked(token=token_id))


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
