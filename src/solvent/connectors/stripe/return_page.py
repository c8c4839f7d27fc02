"""Where Stripe sends a link's buyers once they have paid. It follows the storefront's domain."""

from uuid import uuid4

from solvent.connectors.stripe import buyer_terms, links
from solvent.connectors.stripe.api import Json, Stripe
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_GIVEN = Fact[str | None]("link_returns_to", None)
"""By Stripe's id for the link."""


def _address(venture: Venture, site: str) -> str:
    return buyer_terms.page_url(venture, site, "{CHECKOUT_SESSION_ID}")


def after_completion(venture: Venture, site: str, *, has_file: bool, portal: str) -> Json:
    if url := _address(venture, site):
        return {"type": "redirect", "redirect": {"url": url}}
    said = "Thank you." + (" Your file comes by email." if has_file else "")
    said += f" To cancel at any time: {portal}" if portal else ""
    return {"type": "hosted_confirmation", "hosted_confirmation": {"custom_message": said}}


def note_given(venture: Venture, key: str) -> None:
    if (link := links.find(venture, key)) and link.site:
        _GIVEN.of(key).put(venture, _address(venture, link.site))


def correct(venture: Venture) -> None:
    up = (link for link in links.active(venture) if link.site)
    if not (stale := [link for link in up if _GIVEN.of(link.key).get(venture) != _address(venture, link.site)]):
        return
    with Stripe(venture) as stripe:
        for link in (link for link in stale if link.live == stripe.is_live()):
            address = _address(venture, link.site)
            after = after_completion(venture, link.site, has_file=bool(link.file), portal=link.portal)
            stripe.post(f"payment_links/{link.key}", uuid4().hex, after_completion=after)
            _GIVEN.of(link.key).put(venture, address)
