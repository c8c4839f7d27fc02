"""What the owner does to the books: reading Stripe and statements, classifying rows, and obligations."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

from solvent.books import accounts, funds, ledger, movements, obligations, statement_import
from solvent.books.movements import Kind, Movement
from solvent.books.statement_import import Imported
from solvent.books.statements import Options
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.evidence.profit import review
from solvent.owner.entries import Entered, entering
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.connectors.stripe.sync import Synced

Choice = Literal["sale", "refund", "fee", "expense", "capital", "outside", "unclassified"]


def sync(venture: Venture) -> "Synced":
    from solvent.connectors.stripe import sync as stripe

    synced = stripe.sync(venture)
    review(venture)
    return synced


def import_statement(venture: Venture, name: str, content: bytes, options: Options) -> Imported:
    try:
        imported = statement_import.take_in(venture, content, options)
    except SolventError as error:
        raise SolventError(f"{name}: {error}", "Nothing was imported.") from error
    review(venture)
    return imported


def rows(venture: Venture, limit: int, *, every: bool = False) -> list[Movement]:
    """The latest that are unclassified, or of `every` kind."""
    where = "" if every else "WHERE kind = 'unclassified'"
    return movements.select(venture, f"{where} ORDER BY at DESC, id DESC LIMIT ?", limit)


def row_json(venture: Venture, row: Movement) -> dict[str, Any]:
    amounts = {"amount": money.exact(row.amount), "fee": money.exact(row.fee)}
    about = {"description": row.description, "kind": row.kind, "place": row.place}
    return {"id": str(row.id), "day": venture.day_of(row.at).isoformat(), **amounts, **about}


def classify(
    venture: Venture, kind: Choice, ids: Sequence[int] = (), matching: str | None = None, *, overdraw: bool = False
) -> Entered:
    """Rows by number, and unclassified rows whose description has `matching` in it."""
    with entering(venture, overdraw=overdraw) as entered:
        chosen = {number: _row(venture, number) for number in ids}
        if matching is not None:
            waiting = movements.select(venture, "WHERE kind = 'unclassified'")
            chosen |= {row.id: row for row in waiting if matching.casefold() in row.description.casefold()}
        if not chosen:
            raise SolventError("No row was chosen.", "Give numbers from `solvent books rows`, or --matching TEXT.")
        by_kind: defaultdict[Kind, list[Movement]] = defaultdict(list)
        for row in chosen.values():
            if kind == "capital" and _match_capital(venture, row):
                by_kind["matched"].append(row)
            elif objection := _objection(venture, row, kind):
                raise SolventError(f"Row {row.id} cannot be classified as {kind}: {objection}.", "Nothing was changed.")
            else:
                # A refund that comes in is a supplier's, and so takes back an expense.
                by_kind["expense" if kind == "refund" and row.amount > 0 else kind].append(row)
        batch = venture.log.head()[0] + 1
        for booked_as, these in by_kind.items():
            movements.reclassify(venture, these, booked_as, batch=batch)
        costs = {"expense": funds.position(venture).spent, "fee": ledger.balances(venture)[accounts.FEES]}
        for cost in (cost for cost, paid in costs.items() if paid < 0 and cost in by_kind):
            cause = f"That is more money in than the books have paid as {cost}s, so it cannot all be money given back."
            raise SolventError(cause, "Nothing was changed. Classify money in as `sale`, `capital` or `outside`.")
        entered.rows, entered.matched = len(chosen), len(by_kind["matched"])
        entered.corrects = any(row.kind != "unclassified" for row in chosen.values())
    return entered


_CAPITAL_ENTRIES = """
SELECT seq, entries.at FROM entries JOIN postings USING (seq) JOIN events USING (seq)
WHERE kind IN ('books.funded', 'books.withdrawn', 'books.capital_confirmed') AND account = ? AND amount = ?
AND seq NOT IN (SELECT seq FROM reversals)
AND NOT EXISTS (SELECT 1 FROM movements WHERE origin = 'entry:' || seq) ORDER BY seq
"""


def _match_capital(venture: Venture, row: Movement) -> bool:
    """Whether the row is the transfer behind the budget, a `fund` or a `withdraw`, which must not count twice."""
    if row.place == "bank" and row.kind not in ("matched", "capital"):
        for entry in venture.store.all(_CAPITAL_ENTRIES, accounts.CAPITAL, -row.net):
            if abs(entry["at"] - row.at) <= statement_import.MATCH_WITHIN:
                venture.store.update("movements", row.id, origin=f"entry:{entry['seq']}")
                return True
    return False


def _row(venture: Venture, number: int) -> Movement:
    if 0 < number < 2**62 and (found := movements.select(venture, "WHERE id = ?", number)):
        return found[0]
    raise SolventError(f"There is no row {number}.", "`solvent books rows` lists them.")


def _objection(venture: Venture, row: Movement, kind: Choice) -> str | None:
    if kind in ("outside", "unclassified"):
        return None
    if row.kind == "matched":
        return "it matches a purchase, payout or capital in the books already. If not, make it `unclassified` first"
    if venture.launched_at is None or venture.day_of(row.at) < venture.day_of(venture.launched_at):
        return "it is from before launch, so it is `outside`"
    if kind not in ("sale", "capital"):
        return None
    if kind == "sale" and row.amount < 0:
        return "it is money out"
    if (
        row.amount > 0
        and statement_import.from_stripe(row)
        and (venture.settings.find(StripeSettings) or _has_stripe_sales(venture))
    ):
        return "a payout from Stripe moves sales that are counted there, so it is `outside`"
    return None


def _has_stripe_sales(venture: Venture) -> bool:
    return venture.store.one("SELECT id FROM movements WHERE kind = 'sale' AND place = 'stripe' LIMIT 1") is not None


def owe(venture: Venture, name: str, amount: str, due: str, renews: str | None = None) -> int:
    try:
        day = date.fromisoformat(due)
    except ValueError:
        raise SolventError(f"{due!r} is not a date.", "Write it like 2027-03-01.") from None
    with venture.store.write():
        number = obligations.add(venture, name, money.parse(amount), day, obligations.MONTHS[renews] if renews else 0)
        review(venture)
    return number


def pay(venture: Venture, number: int, amount: str, *, overdraw: bool = False) -> Entered:
    with entering(venture, overdraw=overdraw) as entered:
        obligations.pay(venture, number, money.parse(amount))
    return entered


def cancel(venture: Venture, number: int) -> Entered:
    with entering(venture) as entered:
        obligations.cancel(venture, number)
    return entered
