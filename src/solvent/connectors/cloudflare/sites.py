"""The venture's sites: what is recorded of them, whether they are really live, and taking one down."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from solvent.connectors import http
from solvent.connectors.cloudflare.api import Cloudflare
from solvent.connectors.cloudflare.events import SiteLive
from solvent.connectors.cloudflare.settings import CloudflareSettings
from solvent.core.errors import SolventError
from solvent.core.text import nearest
from solvent.gate import alerts, grants, news, public
from solvent.gate.action import Failed
from solvent.screening import frozen_folder, outbound
from solvent.store.facts import Fact
from solvent.store.venture import Venture

FRONT = "index.html"
DEPLOY = "site.deploy"
SUBDOMAIN = Fact[str | None]("cloudflare.subdomain", None)
OVERDUE_AFTER = timedelta(hours=1)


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


def address(venture: Venture, name: str, domain: str | None) -> str:
    host = domain or f"{name}.{SUBDOMAIN.get(venture)}.workers.dev"
    return venture.settings.table(CloudflareSettings).site_url.replace("{host}", host) + "/"


def is_live(venture: Venture, name: str, domain: str | None, front_hash: str) -> bool:
    """A zone's own features may rewrite a page, so its bytes are compared on workers.dev."""
    try:
        with http.Api("The site", "") as web:
            if domain:
                web.send("GET", address(venture, name, domain), timeout=10)
            return sha256(web.send("GET", address(venture, name, None), timeout=10).content).hexdigest() == front_hash
    except SolventError:
        return False


def record(venture: Venture, site: Site) -> None:
    venture.store.run("DELETE FROM sites WHERE name = ?", site.name)
    venture.store.insert("sites", **vars(site))
    alerts.clear(venture, f"site:{site.name}")
    public.put_up(venture, f"site:{site.name}", f"The site {site.url} (`solvent sites remove {site.name}`)")


def record_removal(venture: Venture, name: str) -> None:
    venture.store.run("UPDATE sites SET removed_at = ? WHERE name = ?", venture.now(), name)
    alerts.clear(venture, f"site:{name}")
    grants.end(venture, DEPLOY, name)
    public.taken_down(venture, f"site:{name}")


def require_ours(venture: Venture, name: str, scripts: dict[str, list[str]]) -> None:
    if name in scripts and outbound.mark(venture) not in scripts[name]:
        raise Failed(f"{name} is a Worker that this venture did not create, and is left alone.", "Use another name.")


def take_down(venture: Venture, site: Site) -> None:
    """Safe to repeat."""
    with http.before_the_effect():
        cloudflare = Cloudflare(venture)
    with cloudflare:
        with http.before_the_effect():
            scripts = cloudflare.scripts()
            require_ours(venture, site.name, scripts)
            domains = cloudflare.domains(service=site.name)
        if others := [each.hostname for each in domains if each.hostname != site.domain]:
            raise Failed(f"Someone else attached {others[0]} to {site.name}.", "Detach it in Cloudflare's dashboard.")
        if domains:
            cloudflare.detach(domains[0])
            with http.after_the_effect():
                cloudflare.delete(site.name)
        elif site.name in scripts:
            cloudflare.delete(site.name)


def watch(venture: Venture) -> None:
    """Goes on looking for what was deployed and has not been seen live yet."""
    for site in deployed(venture).values():
        if site.live_at is not None:
            continue
        if is_live(venture, site.name, site.domain, frozen_folder.of_action(venture, site.action)[FRONT]["hash"]):
            with venture.store.write():
                sql = "UPDATE sites SET live_at = ? WHERE name = ? AND action = ?"
                venture.store.run(sql, venture.now(), site.name, site.action)
                venture.log.append(SiteLive(site=site.name, url=site.url))
                news.post(venture, site.agent, f"{site.url} is live.")
                alerts.clear(venture, f"site:{site.name}")
        elif site.deployed_at + OVERDUE_AFTER <= venture.now():
            alerts.notice(venture, f"site:{site.name}", f"{site.url} was deployed, but does not serve its {FRONT}.")
