"""The `sites` table: what the venture has deployed."""

from dataclasses import dataclass
from datetime import datetime

from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.gate import alerts, grants, public
from solvent.sites import allowances
from solvent.store.venture import Venture

DEPLOY = "site.deploy"


@dataclass(frozen=True)
class Site:
    name: str
    url: str
    domain: str | None
    action: int
    agent: str
    deployed_at: datetime
    live_at: datetime | None
    removed_at: datetime | None
    host: str


def deployed(venture: Venture) -> dict[str, Site]:
    found = venture.store.rows(Site, "SELECT * FROM sites WHERE removed_at IS NULL ORDER BY name")
    return {site.name: site for site in found}


def find(venture: Venture, name: str) -> Site | None:
    """Even one that was taken down."""
    return venture.store.row(Site, "SELECT * FROM sites WHERE name = ?", name)


def addresses(venture: Venture) -> list[str]:
    """Of every site that the venture has ever had."""
    sql = "SELECT url FROM sites UNION SELECT 'https://' || domain FROM sites WHERE domain IS NOT NULL"
    return venture.store.column(str, sql)


def require(venture: Venture, name: str) -> Site:
    if name not in (sites := deployed(venture)):
        raise SolventError(f"The venture has no site {name[:80]!r}.", nearest(name, sites))
    return sites[name]


def subject(name: str) -> str:
    return f"the site {name}"


def record(venture: Venture, site: Site) -> None:
    venture.store.run("DELETE FROM sites WHERE name = ?", site.name)
    venture.store.insert("sites", **vars(site))
    alerts.clear(venture, f"site:{site.name}")
    public.put_up(venture, f"site:{site.name}", f"The site {site.url} (`solvent sites remove {site.name}`)")


def record_removal(venture: Venture, name: str) -> None:
    venture.store.run("UPDATE sites SET removed_at = ? WHERE name = ?", venture.now(), name)
    alerts.clear(venture, f"site:{name}")
    grants.end(venture, DEPLOY, name)
    allowances.give(venture, name, 0)
    public.taken_down(venture, f"site:{name}")


def record_live(venture: Venture, site: Site) -> None:
    venture.store.run(
        "UPDATE sites SET live_at = ? WHERE name = ? AND action = ?", venture.now(), site.name, site.action
    )
    alerts.clear(venture, f"site:{site.name}")
