"""Sites, for `solvent sites`."""

from collections.abc import Iterator
from functools import partial

from solvent.core.events import OWNER
from solvent.gate import news, outdated
from solvent.gate.features import Feature
from solvent.owner.publications import Publication, Publications
from solvent.sites import hosts, register
from solvent.sites.events import SiteRemoved
from solvent.store.venture import Venture


def _listing(venture: Venture) -> Iterator[Publication]:
    for site in register.deployed(venture).values():
        state = f"{'live' if site.live_at else 'not seen live yet'}, deployed {venture.local(site.deployed_at)}"
        page = f"/sites/{site.name}" if site.host == "storefront" else ""
        yield Publication("site", site.name, site.url, state, vars(site), partial(_remove, venture, site), page=page)


def _remove(venture: Venture, site: register.Site) -> None:
    hosts.named(venture, site.host).take_down(venture, site)
    with venture.store.write():
        hosts.record_removal(venture, site)
        outdated.void_about(venture, register.subject(site.name), "the owner has taken the site down since.")
        venture.log.append(SiteRemoved(site=site.name, intervention=True))
        news.post(venture, site.agent, f"Took the site {site.name} down.", by=OWNER)


FEATURE = Feature(Publications(_listing))
