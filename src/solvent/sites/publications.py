"""Sites, for `solvent sites`."""

from collections.abc import Callable, Iterator
from functools import partial

from solvent.core.events import OWNER
from solvent.core.features import Hook
from solvent.gate import news, outdated
from solvent.gate.features import Feature
from solvent.owner.publications import Publication, Publications
from solvent.sites import hosts, register
from solvent.sites.events import SiteRemoved
from solvent.store.venture import Venture


class SiteCounts(Hook[Callable[[Venture, str], dict[str, int]]]):
    """Numbers about the site of that name, such as its visitors."""

    FILE = "publications"


def _listing(venture: Venture) -> Iterator[Publication]:
    for site in register.deployed(venture).values():
        state = f"{'live' if site.live_at else 'not seen live yet'}, deployed {venture.local(site.deployed_at)}"
        page = f"/sites/{site.name}" if site.host == "storefront" else ""
        counts = {what: n for hook in venture.parts(SiteCounts) for what, n in hook.run(venture, site.name).items()}
        state += "".join(f", {what}: {n}" for what, n in counts.items())
        yield Publication(
            "site", site.name, site.url, state, vars(site) | counts, partial(_remove, venture, site), page=page
        )


def _remove(venture: Venture, site: register.Site) -> None:
    hosts.named(venture, site.host).take_down(venture, site)
    with venture.store.write():
        hosts.record_removal(venture, site)
        outdated.void_about(venture, register.subject(site.name), "the owner has taken the site down since.")
        venture.log.append(SiteRemoved(site=site.name, intervention=True))
        news.post(venture, site.agent, f"Took the site {site.name} down.", by=OWNER)


FEATURE = Feature(Publications(_listing))
