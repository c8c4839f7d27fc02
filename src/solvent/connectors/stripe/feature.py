"""What Stripe adds to a venture."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

from solvent.connectors.stripe import actions, api, links, sync, takedowns
from solvent.connectors.stripe.api import Stripe
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate.features import AfterShift, Check, Checks, Chore, Feature, Missing, Reconcile, Section
from solvent.owner.books.entries import AfterRevival
from solvent.screening import constitution
from solvent.store.venture import Venture
from solvent.venture.events import OwnerResumed, VentureEvent

MOST_LINKS_SHOWN = 5


def _links(venture: Venture, agent: str) -> str:
    up = links.active(venture)
    lines = [f"- {links.describe(venture, link)}" for link in up[-MOST_LINKS_SHOWN:]]
    if len(up) > len(lines):
        lines.append(f"pay.links lists all {len(up)}.")
    if api.in_test_mode(venture):
        lines.insert(0, "Payments are in TEST mode: no real money can come in.")
    return "\n".join(lines)


def _checks(venture: Venture, round_trip: bool) -> Iterator[Check]:
    try:
        with Stripe(venture) as stripe:
            if stripe.key.startswith("sk_"):
                fix = "Make a restricted key in Stripe's Dashboard, with the permissions in docs/payments.md."
                yield Check("Stripe key", "warn", "The key is unrestricted: it can also move your money.", fix)
            for path in ("balance_transactions", "checkout/sessions", "payment_links", "refunds", "disputes"):
                stripe.get(path, limit=1)
            if stripe.is_live():
                yield Check("Stripe", "pass", "The key is live, and can read the account.")
            else:
                yield Check("Stripe", "warn", "The key is a test key, so no money counts.", "Use a live key to sell.")
            if round_trip:
                _make_and_remove_a_link(stripe, venture.settings.venture.currency)
                yield Check("Stripe links", "pass", "Made a payment link and took it down.")
    except SolventError as error:
        yield Check("Stripe", "fail", str(error), "See docs/payments.md for the key's permissions.")


def _make_and_remove_a_link(stripe: Stripe, currency: str) -> None:
    key = uuid4().hex
    price = actions.make_price(stripe, key, currency, Decimal(1000), name="Solvent's check (not for sale)")
    try:
        link = stripe.post("payment_links", key, line_items=[{"price": price["id"], "quantity": 1}])
        stripe.post(f"payment_links/{link['id']}", None, active=False)
    finally:
        stripe.post(f"prices/{price['id']}", None, active=False)
        stripe.post(f"products/{api.id_of(price['product'])}", None, active=False)


def _reconcile(venture: Venture) -> list[str]:
    with Stripe(venture) as stripe:
        lost = links.adopt_lost(venture, stripe)
    found = sync.sync(venture, from_launch=True)
    news = f"{count(lost, 'link')}, {count(found.orders, 'order')} and {count(found.booked, 'row')}"
    warning = " Those orders may have been delivered already: see `solvent orders`." if found.orders else ""
    return [f"Stripe had {news} that the books did not.{warning}"]


FEATURE = Feature(
    actions.MakeLink(),
    actions.ListLinks(),
    actions.Deactivate(),
    actions.Refund(),
    Section("Payment links", _links, 1000),
    Chore("stripe", timedelta(minutes=15), sync.poll),
    # Rarely, since reading the payments takes most of Stripe's allowance.
    Chore("stripe links", timedelta(hours=6), takedowns.notice_deactivated),
    Chore("payment links", timedelta(hours=1), takedowns.take_down_if_idle, (VentureEvent,)),
    Chore(
        takedowns.PUT_BACK_CHORE, timedelta(hours=1), takedowns.put_back, (VentureEvent, OwnerResumed), with_wake=True
    ),
    AfterRevival(takedowns.put_back_now),
    AfterShift(lambda venture, _: takedowns.take_down_if_idle(venture)),  # `wake` may have ended the venture
    Missing(actions.missing_for_links),
    Checks(_checks),
    Reconcile(_reconcile),
    constitution.QUESTION,
)
