"""Notices the links that were deactivated at Stripe itself, so that no agent goes on sending buyers to them."""

from datetime import timedelta

from solvent.connectors.stripe import links
from solvent.connectors.stripe.api import Stripe
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.gate import alerts, news
from solvent.store.venture import Venture

EVERY = timedelta(hours=6)
"""Rarely, since the reading of payments takes most of Stripe's allowance."""


def notice_deactivated(venture: Venture) -> None:
    if not (up := links.active(venture)):
        return
    try:
        with Stripe(venture) as stripe:
            off = {made["id"] for made in stripe.each("payment_links", active="false") if made.get("active") is False}
    except SolventError:  # the reading of payments tells the owner of a Stripe that cannot be read
        return
    for link in up:
        with venture.store.write():
            if link.key in off and links.get(venture, link.id).active:
                links.note_off(venture, link, OWNER)
                text = f"Payment link {link.id} ({link.url}) was deactivated at Stripe, so nobody can pay through it."
                news.post(venture, venture.settings.lead, text)
                alerts.send(venture, "links", text)
