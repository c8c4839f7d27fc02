"""Stripe's events."""

from solvent.core.events import Payload


class StripeRead(Payload, kind="stripe.read", topic="money", level="detail", standing="confirmed"):
    SAYS = "Stripe was read: {booked} new"
    live: bool
    booked: int


class LinkEvent(Payload, kind="link.", topic="money", standing="confirmed"):
    link: int


class LinkDeactivated(LinkEvent, kind="link.deactivated", says="Payment link {link} taken down"): ...


class LinkReactivated(LinkEvent, kind="link.reactivated", says="Payment link {link} put back up"): ...


class BuyerReturned(Payload, kind="purchase.confirmed", topic="money", level="detail", standing="confirmed"):
    SAYS = "Stripe confirmed purchase {purchase} as its buyer returned"
    purchase: int


class LetterQueued(Payload, kind="purchase.letter", topic="money", level="detail"):
    SAYS = "The buyer of purchase {purchase} is to be mailed"
    purchase: int


class SubscriptionChanged(Payload, kind="subscription.changed", topic="money", standing="confirmed"):
    SAYS = "Subscription {subscription}: {standing}"
    subscription: int
    standing: str
