"""Reads a Monzo, Wise, Stripe or plain CSV statement into movements. Columns are found by name."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC
from decimal import Decimal
from functools import cache
from hashlib import sha256
from typing import Literal

from solvent.books import spellings
from solvent.books.movements import AT_SERVICE, Movement, Place
from solvent.books.spellings import DateOrder, Mark
from solvent.core.errors import SolventError
from solvent.core.settings.root import Settings
from solvent.core.text import line
from solvent.store.venture import Venture

Layout = Literal["monzo", "wise", "stripe", "plain"]

_HEADER_WITHIN = 30
_NAMES = {
    "id": ("balance transaction id", "transferwise id", "transfer wise id", "wise id", "transaction id"),
    "date": (
        *("created utc", "created", "date", "transaction date", "posted date", "posting date", "booking date"),
        *("date time", "completed date", "value date"),
    ),
    "amount": ("gross", "amount", "transaction amount", "value", "net"),
    "money_in": ("money in", "paid in", "credit", "credit amount", "deposit", "deposits", "in", "income"),
    "money_out": (
        *("money out", "paid out", "debit", "debit amount", "withdrawal", "withdrawals", "out"),
        *("expense", "expenses"),
    ),
    "direction": ("direction", "debit credit", "credit debit", "dr cr", "cr dr", "transaction type", "type"),
    "fee": ("fee",),
    "net": ("net",),
    "currency": ("currency",),
    "status": ("status", "state"),
}
"""For each field, the headings that give it, best first."""
_AMOUNT_HEADINGS = (*_NAMES["amount"], *_NAMES["money_in"], *_NAMES["money_out"])
_WORDS = (
    *("reporting category", "name", "payee", "counterparty", "counter party", "description"),
    *("transaction description", "details", "narrative", "memo", "reference", "payment reference"),
)
_SIGNS = {
    **dict.fromkeys(("debit", "dr", "db", "d", "out", "money out", "withdrawal", "expense"), -1),
    **dict.fromkeys(("credit", "cr", "c", "in", "money in", "deposit", "income"), 1),
}
_NEGATIVE = re.compile("[-\u2212\u2013(]|DR$", re.I)
_NEVER_MOVED = ("failed", "declined", "denied", "rejected", "reverted", "cancelled", "canceled", "void")
_NO_STATEMENT = {
    "amount refunded": ("Stripe's list of payments", "the itemised balance report"),
    "arrival date utc": ("Stripe's list of payouts", "the itemised balance report"),
    "source amount after fees": ("Wise's list of transactions", "the statement of a balance"),
}
"""By a heading that only they have. Their rows are in the statement too, under other ids, so would count twice."""
_WRITTEN_WITH = {"$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"), "¥": ("JPY", "CNY")}
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.I)
_BALANCE = re.compile(
    r"((opening|closing|beginning|starting|ending) balance( as of .*)?|balance (brought|carried) forward):?", re.I
)


@dataclass(frozen=True)
class Options:
    dates: DateOrder | None = None
    decimal: Mark | None = None
    account: str = ""
    """Keeps apart the rows of two accounts whose statements have no ids."""
    encoding: str = ""
    """For a file that is not UTF-8, UTF-16 or Windows-1252."""


@dataclass(slots=True)
class _Row:
    """The cells of one line, named as in `_NAMES`. A field is empty if the statement has no such column."""

    number: int
    words: str
    date: str
    id: str = ""
    amount: str = ""
    money_in: str = ""
    money_out: str = ""
    direction: str = ""
    fee: str = ""
    net: str = ""
    currency: str = ""
    status: str = ""


@dataclass(frozen=True)
class _Header:
    layout: Layout
    columns: dict[str, int]
    words: list[int]
    cells: list[str]
    currency: str
    """From a heading such as "Amount (GBP)"."""
    utc: bool


def read(venture: Venture, text: str, options: Options) -> tuple[Layout, list[Movement]]:
    """Every row, or an error that names the first line that cannot be read."""
    header, rows = _table(unicodedata.normalize("NFKC", text).removeprefix("\ufeff"))
    known = header.layout != "plain"
    order = options.dates or spellings.date_order(
        ((row.number, row.date) for row in rows), "dmy" if header.layout in ("monzo", "wise") else None
    )
    amounts = ((r.number, cell) for r in rows for cell in (r.amount, r.money_in, r.money_out, r.fee, r.net) if cell)
    mark = options.decimal or spellings.decimal_mark(amounts, "point" if known else None)
    zone, settings = UTC if header.utc else venture.zone, venture.settings
    moment = cache(lambda text: spellings.moment(text, order, zone))
    # An export that signs its amounts may still call a returned payment a "debit".
    signed = any(_NEGATIVE.search(row.amount) for row in rows)
    _require_clear_directions(rows, signed=signed)
    place: Place = AT_SERVICE if header.layout == "stripe" else "bank"
    found, seen = [], Counter[str]()
    for row in rows:
        try:
            at, (amount, fee, currency) = moment(row.date), _amounts(row, mark, signed=signed)
            currency = _currency(settings, row.currency.upper() or currency or header.currency)
            key = _key(header.layout, row, f"{at.date()} {amount.normalize():f} {currency}", options.account, seen)
            micros = settings.convert(amount, currency), settings.convert(fee, currency)
        except SolventError as error:
            raise SolventError(f"line {row.number}: {error}") from None
        # The key is looked up as it will be stored, or a row with a stray byte in its id would be new each time.
        found.append(Movement(venture.store.clean(key), place, at, *micros, line(row.words, 200)))
    return header.layout, found


def _require_clear_directions(rows: list[_Row], *, signed: bool) -> None:
    outs = ((row.number, row.money_out) for row in rows if re.search("[1-9]", row.money_out))
    spellings.agreed({bool(_NEGATIVE.search(cell[1])): cell for cell in outs}, "amounts of money out")
    kinds = {_SIGNS.get(row.direction.lower()): row for row in reversed(rows) if row.amount}
    if not signed and -1 in kinds and None in kinds:
        row = kinds[None]
        raise SolventError(
            f"line {row.number}: {row.direction[:40]!r} does not say whether money came in or out.",
            "Write Credit or Debit there, or give money out a minus sign.",
        )


def _key(layout: Layout, row: _Row, facts: str, account: str, seen: Counter[str]) -> str:
    """Identical rows are numbered within their file: both count, and neither counts again in an overlapping one."""
    if layout in ("stripe", "monzo"):
        if not row.id:
            raise SolventError("the transaction's id is missing.", "Export the statement again.")
        return f"{layout}:{row.id}"
    # Wise gives one id to a payment, its fee and its return.
    identity = f"{facts} {row.id or ' '.join(row.words.casefold().split())} {account}"
    seen[identity] += 1
    return f"{layout}:{sha256(identity.encode()).hexdigest()[:24]}:{seen[identity]}"


def _amounts(row: _Row, mark: Mark, *, signed: bool) -> tuple[Decimal, Decimal, str]:
    # Banks disagree about the sign of a fee, so the net amount decides where there is one.
    fee = abs(spellings.amount(row.fee, mark)[0]) if row.fee else Decimal(0)
    if row.amount:
        amount, currency = spellings.amount(row.amount, mark)
        if sign := not signed and _SIGNS.get(row.direction.lower()):
            return sign * abs(amount), fee, currency
        return amount, amount - spellings.amount(row.net, mark)[0] if row.net else fee, currency
    if {row.money_in, row.money_out} <= {"", "-"}:
        raise SolventError("the amount is missing.", "Fill it in, or remove the line.")
    (came, one), (went, other) = (
        spellings.amount("0" if cell in ("", "-") else cell, mark) for cell in (row.money_in, row.money_out)
    )
    return Decimal(0) + came - abs(went), fee, max(one, other)  # from 0, so that it is never -0


def _currency(settings: Settings, written: str) -> str:
    own = settings.venture.currency
    if written in _WRITTEN_WITH:
        return own if own in _WRITTEN_WITH[written] else _WRITTEN_WITH[written][0]
    if written and not re.fullmatch("[A-Z]{3}", written := spellings.SYMBOLS.get(written, written)):
        raise SolventError(f"{written[:20]!r} is not a currency.", "Write a three-letter code such as USD.")
    return written or own


def _table(text: str) -> tuple[_Header, list[_Row]]:
    header, records = _find_header(text)
    rows, width = [], len(header.cells)
    for number, raw in records:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or cells == header.cells:
            continue
        if any(cells[width:]):
            raise SolventError(
                f"line {number}: there are {len(cells)} values under {width} headings.",
                "Put double quotes around any value that contains the separator.",
            )
        cells += [""] * (width - len(cells))
        words = " ".join(dict.fromkeys(filter(None, (cells[column] for column in header.words))))
        row = _Row(number, words, **{name: cells[column] for name, column in header.columns.items()})
        if not (_is_remark(row, cells) or _never_moved(row)):
            rows.append(row)
    return header, rows


def _is_remark(row: _Row, cells: list[str]) -> bool:
    """A total, an opening or closing balance, or a note on a line of its own."""
    moves = row.amount or row.money_in or row.money_out
    if _BALANCE.fullmatch(row.words) or (not moves and _TOTAL.fullmatch(row.words)):  # Total is also a firm
        return True
    if row.date[:1].isdigit():
        return False
    first, *rest = filter(None, cells)
    if not (rest or moves) and first == cells[0]:
        return True
    return not row.date[-1:].isdigit() and bool(_TOTAL.fullmatch(first) or _BALANCE.fullmatch(first))


def _never_moved(row: _Row) -> bool:
    status = row.status.lower()
    return status in _NEVER_MOVED or (status == "pending" and not row.date)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise SolventError(f"line {number}: not CSV ({error}).", "Check its double quotes.") from None


def _find_header(text: str) -> tuple[_Header, Iterator[tuple[int, list[str]]]]:
    for number, top in enumerate(re.split(r"\r\n?|\n", text[:100_000])[:_HEADER_WITHIN], 1):
        for separator in ",;\t|":
            if header := _header(next(csv.reader([top], delimiter=separator, skipinitialspace=True), [])):
                return header, (record for record in _records(text, separator) if record[0] > number)
    raise SolventError(
        "no line of headings has both a date and an amount.",
        "Export it as CSV from Monzo, Wise or Stripe, or head its columns Date, Description, Amount.",
    )


def _header(cells: list[str]) -> _Header | None:
    names, currency = [" ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", cell)).lower() for cell in cells], ""
    for column, cell in enumerate(cells):
        base, _, unit = names[column].rpartition(" ")
        if base in _AMOUNT_HEADINGS and re.search(r"\b[A-Z]{3}\b|\(\w{3}\)", cell):
            if len(unit) == 3:
                names[column], currency = base, unit.upper()
        elif names[column] in _NAMES["amount"]:
            currency = next((code for symbol, code in spellings.SYMBOLS.items() if symbol in cell), currency)
    layout = _layout(set(names))
    if layout == "plain" and "id" in names and (sign := next(filter(_NO_STATEMENT.get, names), None)):
        what, instead = _NO_STATEMENT[sign]
        raise SolventError(f"it is {what}, which is no statement.", f"Export {instead}.")
    wanted = {**_NAMES, "id": (*_NAMES["id"], "id")} if layout == "stripe" else _NAMES
    columns = {
        field: names.index(name)
        for field, headings in wanted.items()
        if (name := next((heading for heading in headings if heading in names), None))
    }
    if "date" not in columns or not ("amount" in columns or {"money_in", "money_out"} <= columns.keys()):
        return None
    if layout != "plain":
        columns.pop("direction", None)
    words = [names.index(name) for name in (*(("type",) if layout == "stripe" else ()), *_WORDS) if name in names]
    if not words:  # whatever else it has must then tell its rows apart
        words = [n for n, name in enumerate(names) if n not in columns.values() and not re.search("balance|date", name)]
    utc = names[columns["date"]] == "created utc"
    return _Header(layout, columns, words, [cell.strip() for cell in cells], currency, utc)


def _layout(names: set[str]) -> Layout:
    if "balance transaction id" in names or {"id", "source", "fee", "net"} <= names:
        return "stripe"
    if names & {"transferwise id", "transfer wise id", "wise id"}:
        return "wise"
    return "monzo" if {"transaction id", "local amount"} <= names or {"transaction id", "emoji"} <= names else "plain"
