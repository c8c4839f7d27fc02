"""The hosts that agents may send to, and the credentials kept for them."""

from dataclasses import dataclass
from datetime import datetime

from solvent.connectors.web import accounts, credentials, host_grants, hosts
from solvent.connectors.web.events import HostRevoked
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import nearest
from solvent.gate import grants, news
from solvent.owner import commands
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Host:
    host: str
    """`*` for a grant that the owner gave for every host."""
    credential: bool
    grant: int | None = None
    """None when only a credential is left, which is then not used."""
    agent: str | None = None
    per_day: int | None = None
    used_today: int | None = None
    until_at: datetime | None = None
    lent: bool = False
    """Whether the credential is that of the owner's own account."""


def listing(venture: Venture) -> list[Host]:
    kept, lent = credentials.hosts(venture), accounts.lent(venture)
    found = [
        Host(
            g.scope or "*",
            lent[g.scope] == g if g.scope in lent else g.scope in kept,
            *(g.id, g.agent, g.per_day, grants.used_today(venture, g), g.until_at),
            lent=g in lent.values(),
        )
        for g in host_grants.granted(venture)
    ]
    return found + [
        Host(host, True, lent=host in lent) for host in kept if host not in {it.host for it in found if it.credential}
    ]


def grant(venture: Venture, host: str, per_day: int, until: str, agent: str | None = None) -> Host:
    grant_id = commands.grant(venture, host_grants.WRITE, per_day, until, hosts.named(host), agent)
    return next(each for each in listing(venture) if each.grant == grant_id)


def revoke(venture: Venture, written: str) -> str:
    """Ends the host's grants and deletes its credential. Gives its name."""
    host, known = written if written == "*" else hosts.named(written), listing(venture)
    if host not in (names := {each.host for each in known}):
        raise SolventError(f"{host} has no grant and no credential.", nearest(host, names))
    with venture.store.write():
        for each in known:
            if each.host == host and each.grant is not None:
                grants.revoke(venture, each.grant)
        venture.log.append(HostRevoked(host=host))
        for agent in venture.settings.staff:
            news.post(venture, agent, f"You may no longer send to {host}.", by=OWNER)
    credentials.discard(venture, host)
    return host
