"""Putting back the payment links that came down in a long stop, or with an ending or a pause since called off."""

from uuid import uuid4

from solvent.connectors.stripe import links
from solvent.connectors.stripe.api import Stripe
from solvent.connectors.stripe.events import LinkDeactivated
from solvent.core.events import SOLVENT
from solvent.gate.workers import stop_in_force
from solvent.store.venture import Venture
from solvent.venture import life

CHORE = "reopening links"


def put_back(venture: Venture) -> None:
    """Only those that Solvent took down. It waits while the venture is stopped, and is safe to repeat."""
    since = venture.store.get(life.CALLED_OFF)
    if since is None or stop_in_force(venture) or life.current(venture).phase != "live":
        return
    taken_down = venture.log.scan(after=since, kinds=[LinkDeactivated])
    taken_by = {LinkDeactivated.of(event).link: event.actor for event in taken_down}
    offered = {link.offer for link in links.active(venture)}
    for link in (links.get(venture, number) for number, by in taken_by.items() if by == SOLVENT):
        if link.offer in offered:
            continue
        with Stripe(venture) as stripe:
            if link.live != stripe.is_live():
                continue
            if stop_in_force(venture):
                return
            stripe.post(f"payment_links/{link.key}", uuid4().hex, active=True)
        links.note_back_on(venture, link)
    venture.store.forget(life.CALLED_OFF)
