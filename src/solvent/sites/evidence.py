"""Sites in the funnel and the journal."""

from solvent.core.events import Event
from solvent.evidence import marks
from solvent.evidence.hooks import FunnelSource, JournalLine, OwnAddress, OwnAddresses
from solvent.gate import action_records
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.sites import register
from solvent.sites.events import SiteLive
from solvent.store.venture import Venture


def _mark_deploy(venture: Venture, event: Event) -> None:
    action = action_records.get(venture, ActionDone.of(event).id)
    if action and (site := register.find(venture, action.args["name"])):
        marks.reach(venture, "preparation", f"site {site.name}", f"{site.url} was deployed", event.at)
        if site.live_at:
            marks.reach(venture, "exposure", f"site {site.name}", f"{site.url} is live", site.live_at)


def _mark_live(venture: Venture, event: Event) -> None:
    live = SiteLive.of(event)
    marks.reach(venture, "exposure", f"site {live.site}", f"{live.url} is live", event.at)


def _addresses(venture: Venture) -> list[OwnAddress]:
    return [OwnAddress(url) for url in register.addresses(venture)]


FEATURE = Feature(
    FunnelSource(register.DEPLOY, _mark_deploy),
    FunnelSource(SiteLive, _mark_live),
    JournalLine(SiteLive, "Sites put live", 30, listed=True),
    OwnAddresses(_addresses),
)
