"""Sites, for `solvent sites`."""

from collections.abc import Iterator
from functools import partial

from solvent.connectors.cloudflare import site_host, sites
from solvent.connectors.cloudflare.events import SiteRemoved
from solvent.core.events import OWNER
from solvent.gate import news, outdated
from solvent.gate.features import Feature
from solvent.owner.publications import Publication, Publications
from solvent.store.venture import Venture


def _listing(venture: Venture) -> Iterator[Publication]:
    for site in sites.deployed(venture).values():
        state = f"{'live' if site.live_at else 'not seen live yet'}, deployed {venture.local(site.deployed_at)}"
        yield Publication("site", site.name, site.url, state, vars(site), partial(_remove, venture, site))


def _remove(venture: Venture, site: sites.Site) -> None:
    site_host.take_down(venture, site)
    with venture.store.write():
        sites.record_removal(venture, site.name)
        outdated.void_about(venture, sites.subject(site.name), "the owner has taken the site down since.")
        venture.log.append(SiteRemoved(site=site.name, intervention=True))
        news.post(venture, site.agent, f"Took the site {site.name} down.", by=OWNER)


FEATURE = Feature(Publications(_listing))
