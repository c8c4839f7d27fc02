"""A payment as evidence: by an order's number, the buyer's address, the provider's id or a bank's reference."""

import re
from contextlib import suppress
from dataclasses import replace

from solvent.books import accounts, ledger, movements, orders, sales_source
from solvent.books.movements import Movement
from solvent.core import addresses, money
from solvent.core.errors import SolventError
from solvent.evidence.claims import quotes
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.store.venture import Venture

_SHORTEST_REFERENCE = 4


def state_of_books(venture: Venture) -> object:
    """Changes with whatever could change a verdict on a payment or on earnings."""
    balances, watched = (
        ledger.balances(venture),
        (accounts.SALES, accounts.REFUNDS, accounts.DISPUTES, accounts.SUSPENSE),
    )
    newest = [order.id for order in orders.latest(venture, 1)]
    return [balances[name] for name in watched], newest, sales_source.why_sales_unknown(venture) is None


def _verify(venture: Venture, cited: Citation) -> Finding:
    reference, order = cited.reference, _order(venture, cited.reference)
    stated = quotes.amounts(cited.statement, venture.settings.venture.currency)
    payers = ("A customer", *([order.email] if order else ()))
    if order and not order.live:
        paid = (f"{payer} paid {amount}" for payer in payers for amount in ("", *stated))
        return Finding(False, f"Order {order.id} was paid in test mode, which is no money.", dict.fromkeys(paid, False))
    if order and order.refunded:
        return Finding(None, f"Order {order.id} was paid, and then refunded in whole or in part.")
    rows = _rows(venture, order.payment if order else reference)
    if len(rows) != 1:
        behind = ", but they are not up to date" if order or sales_source.why_sales_unknown(venture) else ""
        held = f"more than one payment for {reference}" if rows else f"no payment for {reference}{behind}"
        return Finding(None, f"The books hold {held}.")
    (sale,) = rows
    if sale.kind == "unclassified":
        return Finding(None, f"The payment {reference} is in suspense, until the owner classifies row {sale.id}.")
    if sale.kind != "sale":
        checked = f"The payment {reference} is in the books as {sale.kind}, which is no sale."
        return Finding(False if sale.by_owner else None, checked)
    if sale.amount <= 0:
        return Finding(None, f"The payment {reference} was booked, and then failed.")
    related = movements.with_payment(venture, sale.payment) if sale.payment else []
    if sum(row.amount for row in related if row.kind in ("refund", "dispute")):
        return Finding(None, f"The payment {reference} was refunded or disputed, in whole or in part.")
    settles: dict[str, bool | None] = {f"{payer} paid": True for payer in payers}
    for written, amount in stated.items():
        if (gap := abs(amount - money.units(sale.amount))) == 0 or gap >= 1:  # in between, it may be rounded
            settles |= {f"{payer} paid {written}": gap == 0 for payer in payers}
    detail = f"It was paid by a customer{f', {order.email}, for order {order.id}' if order else ''}: {reference}."
    checked = f"The books hold a sale of {venture.show(sale.amount)} on {venture.local(sale.at)}."
    return Finding(True, checked, settles, detail=detail)


def _order(venture: Venture, reference: str) -> orders.Order | None:
    if number := re.fullmatch(r"#?([0-9]{1,15})", reference):
        return orders.find(venture, int(number[1]))
    with suppress(SolventError):
        return orders.latest_of(venture, addresses.plain(reference))
    return orders.of_payment(venture, reference)


def _rows(venture: Venture, reference: str) -> list[Movement]:
    """The money that came in under this id, or else with this reference in a statement's words."""
    if sale := movements.sale_of(venture, reference):
        return [sale]
    rows = [*movements.with_payment(venture, reference), *movements.with_origin(venture, reference)]
    if not rows and len(reference) >= _SHORTEST_REFERENCE:
        rows = [
            row
            for row in movements.mentioning(venture, reference)
            if reference in (row.key, row.key.partition(":")[2]) or quotes.has_quote(row.description, reference)
        ]
    return [row for row in dict.fromkeys(rows) if row.amount > 0]


VERIFIER = Verifier("payment", lambda venture, cited: replace(_verify(venture, cited), on_books=True))
