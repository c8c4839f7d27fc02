"""Nobody is charged for nothing: an ending cancels subscriptions, and a long pause or stop suspends them."""

from collections.abc import Callable
from functools import partial

from solvent.connectors.stripe import billing, idleness, letters, subscriptions
from solvent.connectors.stripe.api import Stripe
from solvent.connectors.stripe.subscriptions import Subscription
from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT
from solvent.core.text import count
from solvent.gate import alerts
from solvent.gate.workers import stop_in_force
from solvent.store.venture import Venture
from solvent.venture import life

CHORE = "subscriptions"


def follow_the_venture(venture: Venture) -> None:
    if not (running := subscriptions.running(venture)):
        return
    if (phase := life.current(venture).phase) == "ended":
        _change(venture, running, partial(billing.cancel, closing=True), "cancelled, since the venture has ended")
    elif why := idleness.why(venture):
        due = [it for it in running if it.renews and not it.suspended_by]
        _change(venture, due, billing.suspend, f"suspended while the venture is {why}: renewals are not charged")
    elif phase == "live" and not stop_in_force(venture):
        _change(venture, [it for it in running if it.suspended_by == SOLVENT], billing.resume, "collected again")


def follow_now(venture: Venture) -> None:
    """For when `run` may be down. If it fails, the chore tries again."""
    if subscriptions.running(venture):
        with alerts.watching(venture, f"chore:{CHORE}", "Changing the subscriptions"):
            follow_the_venture(venture)
        letters.send_waiting(venture)


def _change(
    venture: Venture, these: list[Subscription], change: Callable[[Venture, Stripe, Subscription], None], what: str
) -> None:
    """Tries every one, so that one which cannot be changed does not hold up the others."""
    if not these:
        return
    troubles, changed = [], 0
    with Stripe(venture) as stripe:
        reachable = {it.id for it in billing.reachable(venture, live=stripe.is_live())}
        for it in (it for it in these if it.id in reachable):
            try:
                change(venture, stripe, it)
                changed += 1
            except SolventError as error:
                troubles.append(f"Subscription {it.id} is unchanged. {error}")
    if changed:
        alerts.send(venture, "links", f"{count(changed, 'subscription')}: {what}.")
    if troubles:
        raise SolventError(" ".join(troubles[:3]))
