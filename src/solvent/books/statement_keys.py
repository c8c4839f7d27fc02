"""How a row is known again. Keys are stored, so the columns that go into one must never change."""

import re
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256

from solvent.books import spellings
from solvent.books.statement_headings import Header, Layout, listed
from solvent.core.errors import SolventError

_AMOUNT = listed("gross, amount, transaction amount, value, net")
_MONEY_IN = listed("money in, paid in, credit, credit amount, deposit, deposits, in, income")
_MONEY_OUT = listed("money out, paid out, debit, debit amount, withdrawal, withdrawals, out, expense, expenses")
_FIELDS = {
    "id": listed("transferwise id, transfer wise id, wise id, transaction id"),
    "date": listed(
        "created utc, created, date, transaction date, posted date, posting date, booking date, date time, "
        "completed date, value date"
    ),
    "amount": _AMOUNT,
    "money_in": _MONEY_IN,
    "money_out": _MONEY_OUT,
    "direction": listed("direction, debit credit, credit debit, dr cr, cr dr, transaction type, type"),
    "status": ("status", "state"),
    **{name: (name,) for name in ("fee", "net", "currency")},
}
_WORDS = listed(
    "reporting category, name, payee, counterparty, counter party, description, transaction description, details, "
    "narrative, memo, reference, payment reference"
)


@dataclass(frozen=True)
class FirstReading:
    """The columns that version 0.1.0 took, whose keys are in the books that it kept."""

    columns: dict[str, int]
    words: list[int]
    currency: str


def first_reading(header: Header) -> FirstReading | None:
    """None for headings that it refused."""
    names = [" ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", cell)).lower() for cell in header.cells]
    amounts, currency = (*_AMOUNT, *_MONEY_IN, *_MONEY_OUT), ""
    for column, cell in enumerate(header.cells):
        base, _, unit = names[column].rpartition(" ")
        if base in amounts and len(unit) == 3 and re.search(r"\b[A-Z]{3}\b|\(\w{3}\)", cell):
            names[column], currency = base, unit.upper()
        elif names[column] in _AMOUNT:
            currency = next((code for symbol, code in spellings.SYMBOLS.items() if symbol in cell), currency)
    columns = {
        field: names.index(name)
        for field, headings in _FIELDS.items()
        if (name := next((heading for heading in headings if heading in names), None))
    }
    if "date" not in columns or not ("amount" in columns or {"money_in", "money_out"} <= columns.keys()):
        return None
    rest = [n for n, name in enumerate(names) if n not in columns.values() and not re.search("balance|date", name)]
    return FirstReading(columns, [names.index(name) for name in _WORDS if name in names] or rest, currency)


class Keys:
    """Identical rows are numbered within their file: both count, and neither counts again in an overlapping one."""

    def __init__(self, layout: Layout, account: str) -> None:
        self._layout, self._account, self._seen = layout, account, Counter[str]()

    def next(self, row_id: str, facts: str, words: str) -> str:
        if self._layout in ("stripe", "monzo"):
            if not row_id:
                raise SolventError("the transaction's id is missing.", "Export the statement again.")
            return f"{self._layout}:{row_id}"
        # Wise gives one id to a payment, its fee and its return.
        identity = f"{facts} {row_id or ' '.join(words.casefold().split())} {self._account}"
        self._seen[identity] += 1
        return f"{self._layout}:{sha256(identity.encode()).hexdigest()[:24]}:{self._seen[identity]}"
