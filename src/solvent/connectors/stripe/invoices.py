"""Traces payments to their invoices, for the tax on them and to find the venture's own subscriptions."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from fractions import Fraction

from solvent.books.movements import Movement
from solvent.connectors.stripe import api, billing, links, subscriptions
from solvent.connectors.stripe.api import Json, Refused, Stripe
from solvent.store.facts import Fact
from solvent.store.venture import Venture

ASK_AGAIN = timedelta(hours=2)
UNSETTLED = Fact[dict[str, datetime]]("stripe_unsettled", {})
"""Payments of subscriptions that have no order yet, such as bank debits, and when each was last asked about."""


def read(venture: Venture, stripe: Stripe, sales: Iterable[Movement], causes: dict[str, Json]) -> dict[str, Json]:
    """By payment, its invoice payment with the invoice. That takes one request each, the first time only."""
    unsettled, found = UNSETTLED.get(venture), {}
    for row in sales:
        asked = unsettled.get(payment := row.payment or "")
        is_new = causes.get(row.origin or "", {}).get("customer")  # as every invoice has
        is_due = is_new or (asked and venture.now() - asked >= ASK_AGAIN)
        if payment and is_due and (paid := _paid_by(venture, stripe, payment)):
            found[payment] = paid
    return found


def _paid_by(venture: Venture, stripe: Stripe, payment: str) -> Json | None:
    paid_by = {"type": "payment_intent", "payment_intent": payment}
    try:
        return next(stripe.each("invoice_payments", payment=paid_by, expand=["data.invoice"]), None)
    except Refused as error:
        if error.temporary or links.any_recurring(venture):  # a renewal would be missed for good
            raise
        return None  # `doctor` warns of a key that may not read invoices


def taxed(paid: Json) -> Fraction:
    invoice = paid["invoice"]
    return Fraction(sum(tax["amount"] for tax in invoice.get("total_taxes") or ()), invoice.get("total") or 1)


def own(venture: Venture, stripe: Stripe, found: dict[str, Json], checkouts: list[Json]) -> dict[str, Json]:
    """Those for the venture's subscriptions. Adds to `checkouts` that of any which is not known yet."""
    ours = {}
    for payment, paid in found.items():
        details = billing.details_of(paid["invoice"])
        if not (key := api.id_of(details.get("subscription"))):
            continue
        if subscriptions.by_key(venture, key) or any(_began(venture, it, key) for it in checkouts):
            ours[payment] = paid
        elif (details.get("metadata") or {}).get("solvent_venture") == links.tag(venture):
            checkouts += [it for it in stripe.each("checkout/sessions", subscription=key) if _began(venture, it, key)]
            ours[payment] = paid
    return ours


def _began(venture: Venture, checkout: Json, subscription: str) -> bool:
    if api.id_of(checkout.get("subscription")) != subscription:
        return False
    return links.find(venture, api.id_of(checkout.get("payment_link"))) is not None
