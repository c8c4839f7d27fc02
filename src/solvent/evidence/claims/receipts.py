"""Evidence that the venture already holds: files and payments."""

import re

from solvent.books import movements, orders, profit
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.claims.overstatement import money_words
from solvent.sandbox import safe_files
from solvent.store.venture import Venture

LARGEST_READ = 500_000


def file(venture: Venture, cited: Citation) -> Finding:
    path, own = safe_files.normal(cited.reference), venture.settings.folder_of(cited.caller.agent)
    if path.startswith("agents/") and not path.startswith(own):
        raise SolventError(f"{path} is private to another agent.")
    data = safe_files.head(venture.folder.workspace, path, LARGEST_READ + 1)
    if not data:
        return Finding(False, f"The file {path} is empty." if data == b"" else f"There is no file {path}.")
    whole = len(data) <= LARGEST_READ
    return Finding(
        True,
        f"The file {path} exists, with {'' if whole else 'at least '}{count(len(data), 'byte')}.",
        verbs="exists wrote written made created saved",
        words="i we file in at to workspace",
        names=(path, cited.reference, path.rpartition("/")[2]),
        passage=data[:LARGEST_READ].decode(errors="replace"),
        whole=whole,
        source="own",
    )


def payment(venture: Venture, cited: Citation) -> Finding:
    """By an order's number, the buyer's address or the provider's id."""
    order = _order(venture, cited.reference)
    if order and not order.live:
        return Finding(False, f"Order {order.id} was paid in test mode, which is no money.")
    if order and order.refunded:
        return Finding(None, f"Order {order.id} was paid, and then refunded in whole or in part.")
    key = order.payment if order else cited.reference
    if (sale := movements.sale_of(venture, key)) is None:
        unread = order is not None or profit.so_far(venture).gross_sales is None
        return Finding(
            None if unread else False,
            f"The books hold no sale for {cited.reference}{', but they are not up to date' if unread else ''}.",
        )
    if sale.amount <= 0:
        return Finding(None, f"The payment {cited.reference} was booked, and then failed.")
    buyer = (f"order {order.id}", f"from {order.email}", f"{order.email} paid") if order else ()
    amount = money_words(money.units(sale.amount), venture.settings.venture.currency)
    return Finding(
        True,
        f"The books hold a sale of {venture.show(sale.amount)} on {venture.local(sale.at)}.",
        verbs="paid payment sale",
        words=f"customer buyer received of for in books {amount}",
        names=(key, *buyer, "we received", "i received", *(f"{who}made a sale" for who in ("we ", "i ", ""))),
    )


def _order(venture: Venture, reference: str) -> orders.Order | None:
    by_number = re.fullmatch(r"[0-9]{1,15}", reference)
    found = orders.find(venture, int(reference)) if by_number else orders.latest_of(venture, reference.lower())
    return found or orders.of_payment(venture, reference)


VERIFIERS = (Verifier("file", file), Verifier("payment", payment))
