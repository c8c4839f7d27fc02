"""Reads Stripe's ledger and checkouts, and works out whose money each row is. Nothing here writes."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from solvent.books import movements, orders
from solvent.books.movements import Kind, Movement
from solvent.connectors.stripe import api, links
from solvent.connectors.stripe.api import Json, Refused, Stripe
from solvent.connectors.stripe.sales import LAST_SYNC
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.store.venture import Venture

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("charge", "charge_failure"), "sale"),
    **dict.fromkeys(("refund", "refund_failure", "partial_capture_reversal"), "refund"),
    **dict.fromkeys(("dispute", "dispute_reversal"), "dispute"),
    **dict.fromkeys(("fee", "tax"), "fee"),
    **dict.fromkeys(("payout", "payout_reversal"), "payout"),
    **dict.fromkeys(("topup", "topup_reversal", "risk_reserved_funds"), "outside"),
}
"""By reporting category. Any other goes to suspense."""
_PATHS = {"sale": "charges", "refund": "refunds", "dispute": "disputes"}
_PREFIXES = {"ch": "charges", "py": "charges", "re": "refunds", "pyr": "refunds", "du": "disputes", "dp": "disputes"}


@dataclass
class Found:
    rows: list[Movement] = field(default_factory=list)
    """Oldest first."""
    checkouts: list[Json] = field(default_factory=list)
    """The venture's completed checkout sessions, paid or not."""
    causes: dict[str, Json] = field(default_factory=dict)
    """The charges, refunds and disputes that were read for the first time, by id."""
    orders_error: str = ""
    """Why orders may be missing, in a dedicated account, whose profit does not depend on them."""


def read(venture: Venture, stripe: Stripe, rows_since: datetime, checkouts_since: datetime, *, live: bool) -> Found:
    # The ledger first: every charge in it then has its checkout completed.
    ledger = _since(stripe, "balance_transactions", rows_since)
    found = Found([_movement(venture, row) for row in ledger])
    dedicated = venture.settings.table(StripeSettings).dedicated
    traced = False
    try:
        found.checkouts = _checkouts(venture, stripe, checkouts_since, live=live, dedicated=dedicated)
        if traced := bool(dedicated or found.checkouts or orders.latest(venture, 1)):
            _trace(venture, stripe, found)
    except SolventError as error:
        if not dedicated:
            raise
        found.orders_error = str(error)
    if dedicated:
        sold = {row.origin for row in found.rows if row.kind == "sale"}
        found.rows = [
            replace(row, kind="outside") if _undoes_earlier_sale(venture, stripe, row, sold) else row
            for row in found.rows
        ]
    else:
        paying = {api.id_of(checkout.get("payment_intent")) for checkout in found.checkouts}
        found.rows = [replace(row, kind=_shared_kind(venture, row, paying, traced=traced)) for row in found.rows]
    return found


def _since(stripe: Stripe, path: str, since: datetime) -> list[Json]:
    first = int(since.timestamp())
    recent = [item for item in stripe.each(path, created={"gte": first}) if item["created"] >= first]
    recent.reverse()  # so that rows of the same second stay in order
    return sorted(recent, key=lambda item: item["created"])


def _movement(venture: Venture, given: Json) -> Movement:
    key, category, currency = f"stripe:{given['id']}", str(given.get("reporting_category")), given["currency"]
    known = movements.find(venture, key)
    amount, fee = (venture.settings.convert(api.major(given[name], currency), currency) for name in ("amount", "fee"))
    if known and known.origin and currency.upper() != venture.settings.venture.currency:
        amount, fee = known.amount, known.fee  # a later change of rate moves no money
    return Movement(
        *(key, movements.AT_SERVICE, api.moment(given["created"]), amount, fee),
        description=line(f"{category} {given.get('description') or ''}"),
        kind=_KINDS.get(category, "unclassified"),
        origin=api.id_of(given.get("source")) or given["id"],
        payment=known.payment if known else None,
        pending=given.get("status") != "available",
    )


def _checkouts(venture: Venture, stripe: Stripe, since: datetime, *, live: bool, dedicated: bool) -> list[Json]:
    own = {link.key for link in links.every(venture)}
    if not (own or dedicated):
        return []
    return [
        session
        for session in _since(stripe, "checkout/sessions", since)
        if (dedicated or api.id_of(session.get("payment_link")) in own)
        and session.get("livemode", live) == live
        and (session.get("status") == "complete" or session.get("payment_status") == "paid")
    ]


def _trace(venture: Venture, stripe: Stripe, found: Found) -> None:
    """Finds the payment of each sale, refund and dispute. That takes one request each, the first time only."""
    payments: dict[str, str] = {}

    def known(origin: str) -> str | None:
        if origin in payments:
            return payments[origin]
        booked = (row.payment for row in movements.with_origin(venture, origin))
        return next(filter(None, booked), None)

    for index, row in enumerate(found.rows):
        if row.kind in _PATHS and row.origin and row.key != f"stripe:{row.origin}":
            if not (payment := row.payment or known(row.origin)):
                if (cause := _cause(stripe, row.kind, row.origin)) is None:
                    continue
                found.causes[row.origin] = cause
                charge = api.id_of(cause.get("charge")) or row.origin
                payment = known(charge) or api.id_of(cause.get("payment_intent")) or charge
            payments[row.origin] = payment
            found.rows[index] = replace(row, payment=payment)


def _cause(stripe: Stripe, kind: Kind, origin: str) -> Json | None:
    """None for a sort of object that is new to Solvent, which must not make every later read fail."""
    path = _PREFIXES.get(origin.partition("_")[0])
    try:
        return stripe.one(path or _PATHS[kind], origin)
    except Refused as error:
        if path or error.status != 404:
            raise
        return None


def _undoes_earlier_sale(venture: Venture, stripe: Stripe, row: Movement, sold: set[str | None]) -> bool:
    """Whether it takes back a sale from before launch, which was never the venture's. If unsure, it does not."""
    if row.kind not in ("refund", "dispute") or not (row.origin and venture.launched_at):
        return False
    if LAST_SYNC.get(venture).dedicated and (known := movements.with_origin(venture, row.origin)):
        return known[0].kind == "outside"
    if row.key == f"stripe:{row.origin}" or (row.payment and orders.of_payment(venture, row.payment)):
        return False
    try:
        charge = api.id_of((_cause(stripe, row.kind, row.origin) or {}).get("charge"))
        if not charge or charge in sold or movements.with_origin(venture, charge):
            return False
        created = stripe.one("charges", charge).get("created")
    except Refused as error:
        if error.temporary:
            raise
        return False
    return created is not None and created < int(venture.launched_at.timestamp())


def _shared_kind(venture: Venture, row: Movement, paying: set[str | None], *, traced: bool) -> Kind:
    """In an account that others use too, only what came through the venture's links is its own."""
    if row.kind == "fee":
        return "unclassified" if links.every(venture) else "outside"
    if row.kind not in _PATHS:
        return "outside" if row.kind == "payout" else row.kind
    if row.payment is None:
        return "unclassified" if traced else "outside"
    order = orders.of_payment(venture, row.payment)
    chosen = any(other.by_owner and other.kind == "sale" for other in movements.with_payment(venture, row.payment))
    return row.kind if row.payment in paying or (order and order.link) or chosen else "outside"
