"""What the log records of sites."""

from solvent.core.events import ByOwner, Payload


class SiteEvent(Payload, kind="site.", topic="actions"):
    site: str


class SiteLive(SiteEvent, kind="site.live", says="Site {site} is live at {url}"):
    url: str


class SiteRemoved(SiteEvent, ByOwner, kind="site.removed", says="Site {site} taken down"):
    """By the owner, or found to be gone after a restore."""


class SiteRolledBack(SiteEvent, ByOwner, kind="site.rolled_back", says="Site {site} rolled back"):
    pass
