"""Payment links in the funnel. `links` is imported late, since it brings in the HTTP client."""

from solvent.core.events import Event
from solvent.evidence import marks
from solvent.evidence.hooks import FunnelSource, OwnAddress, OwnAddresses
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.store.venture import Venture


class _LinkDone(ActionDone):
    link: str = ""
    """Stripe's id for it."""


def _mark_link(venture: Venture, event: Event) -> None:
    from solvent.connectors.stripe import links

    if (link := links.find(venture, _LinkDone.of(event).link)) and link.live:
        marks.reach(venture, "preparation", f"link {link.name}", f"A payment link for {link.name}", event.at)


def _addresses(venture: Venture) -> list[OwnAddress]:
    from solvent.connectors.stripe import links

    return [OwnAddress(link.url, takes_money=link.live) for link in links.every(venture)]


FEATURE = Feature(FunnelSource("pay.link", _mark_link), OwnAddresses(_addresses))
